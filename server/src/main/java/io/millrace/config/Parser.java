package io.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.Node.Array;
import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import io.millrace.config.Node.Scalar;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The structure of the config grammar: blocks, arrays, variables and includes. It knows no setting by name. */
final class Parser {
    static final int MAX_BYTES = 16 << 20;
    static final int MAX_DEPTH = 64;
    static final int MAX_FILES = 10_000;

    private static final List<String> BCRYPT_PREFIXES = List.of("$2a$", "$2b$", "$2x$", "$2y$");

    private final Map<String, String> environment;
    private final List<String> notices;
    private final Map<String, Node> parsedEnvironment = new HashMap<>();
    private final Set<String> openVariables = new HashSet<>();
    private final Set<Path> openFiles = new HashSet<>();
    private int bytesLeft = MAX_BYTES;
    private int filesLeft = MAX_FILES;
    private int depth;

    /** A file or a variable being read, with its open blocks, innermost first. Its variables are its own. */
    private record Input(Lexer lexer, Path file, Deque<Block> scopes) {
        Input(String name, String text, Path file) {
            this(new Lexer(name, text), file, new ArrayDeque<>());
        }
    }

    Parser(Map<String, String> environment, List<String> notices) {
        this.environment = environment;
        this.notices = notices;
    }

    /** Includes are relative to the working folder. */
    Block parseText(String text) {
        spend(text.length(), Position.of("config"));
        return document(new Input("config", text, Path.of("config")));
    }

    Block parseFile(Path file, Position askedAt) {
        Path identity = file.toAbsolutePath().normalize();
        if (!openFiles.add(identity)) {
            throw askedAt.error(file + " includes itself");
        }
        if (--filesLeft < 0) {
            throw askedAt.error("the config includes more than " + MAX_FILES + " files");
        }
        Block document = document(new Input(file.toString(), read(file, askedAt), file));
        openFiles.remove(identity);
        return document;
    }

    private String read(Path file, Position askedAt) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            byte[] bytes = in.readNBytes(bytesLeft + 1);
            spend(bytes.length, askedAt);
            return new String(bytes, UTF_8);
        } catch (IOException e) {
            throw askedAt.error("cannot read " + e.getMessage());
        }
    }

    private void spend(int bytes, Position where) {
        if (bytes > bytesLeft) {
            throw where.error("the config is larger than " + (MAX_BYTES >> 20) + " MiB");
        }
        bytesLeft -= bytes;
    }

    /** Any part of a document may stand in braces, which makes JSON a config too. */
    private Block document(Input input) {
        Lexer lexer = input.lexer();
        Block block = Block.empty();
        input.scopes().push(block);
        for (lexer.skipBlankLines(); lexer.peek() != Lexer.END; lexer.skipBlankLines()) {
            if (lexer.peek() == '{') {
                entriesInBraces(input, block);
            } else if (lexer.peek() == '}') {
                throw lexer.position().error("this '}' closes nothing");
            } else {
                entry(input, block);
            }
            endOfEntry(lexer);
        }
        return block;
    }

    private void entriesInBraces(Input input, Block block) {
        Lexer lexer = input.lexer();
        Position opened = lexer.position();
        descend(opened);
        lexer.accept('{');
        for (lexer.skipBlankLines(); !lexer.accept('}'); lexer.skipBlankLines()) {
            if (lexer.peek() == Lexer.END) {
                throw opened.error("this '{' is never closed");
            }
            if (!lexer.accept(',')) {
                entry(input, block);
                endOfEntry(lexer);
            }
        }
        depth--;
    }

    private void entry(Input input, Block block) {
        Lexer lexer = input.lexer();
        Position keyAt = lexer.position();
        Scalar key = lexer.key();
        lexer.skipSpaces();
        if (!key.quoted() && key.text().equalsIgnoreCase("include") && lexer.peek() != ':' && lexer.peek() != '=') {
            include(input, block);
            return;
        }
        lexer.skipBlankLines();
        if (lexer.accept(':') || lexer.accept('=')) {
            lexer.skipSpaces();
            if (key.quoted()) {
                lexer.skipBlankLines(); // JSON may break the line here
            }
        } else if (lexer.peek() == Lexer.END || lexer.peek() == '}') {
            throw keyAt.error("this key has no value");
        }
        Position valueAt = lexer.position();
        put(block, new Entry(key.text(), keyAt, value(input, key.text()), valueAt));
    }

    private static void endOfEntry(Lexer lexer) {
        lexer.skipSpacesAndComment();
        boolean separated = lexer.accept(',') || lexer.accept(';') || lexer.accept('\n');
        if (!separated && lexer.peek() != '}' && lexer.peek() != Lexer.END) {
            throw lexer.position().error("expected a new line, ',' or ';'; a value with spaces needs quotes");
        }
    }

    private void put(Block block, Entry entry) {
        Entry earlier = block.entries().remove(entry.key());
        if (earlier != null && earlier.value() instanceof Block) {
            notices.add(entry.keyAt() + ": \"" + entry.key() + "\" replaces the whole block at " + earlier.keyAt());
        }
        block.entries().put(entry.key(), entry);
    }

    private void include(Input input, Block block) {
        Position where = input.lexer().position();
        Path file;
        try {
            file = input.file().resolveSibling(input.lexer().string().text());
        } catch (InvalidPathException e) {
            throw where.error("this is not a file name: " + e.getReason());
        }
        descend(where);
        Block included = parseFile(file, where);
        depth--;
        for (Entry entry : included.entries().values()) {
            put(block, entry);
        }
        block.variables().addAll(included.variables());
    }

    private Node value(Input input, String key) {
        Lexer lexer = input.lexer();
        if (lexer.peek() == '{') {
            Block block = Block.empty();
            input.scopes().push(block);
            entriesInBraces(input, block);
            return input.scopes().pop();
        }
        if (lexer.peek() == '[') {
            return array(input, key);
        }
        Position where = lexer.position();
        boolean reference = lexer.peek() == '$';
        Scalar scalar = lexer.string();
        return reference && !isBcryptHash(scalar.text())
                ? variable(input, scalar.text().substring(1), key, where)
                : scalar;
    }

    private Array array(Input input, String key) {
        Lexer lexer = input.lexer();
        Position opened = lexer.position();
        descend(opened);
        lexer.accept('[');
        List<Node> items = new ArrayList<>();
        for (lexer.skipBlankLines(); !lexer.accept(']'); lexer.skipBlankLines()) {
            if (lexer.peek() == Lexer.END) {
                throw opened.error("this '[' is never closed");
            }
            items.add(value(input, key));
            lexer.skipSpacesAndComment();
            boolean newLine = lexer.peek() == '\n';
            lexer.skipBlankLines();
            if (!lexer.accept(',') && !newLine && lexer.peek() != ']' && lexer.peek() != Lexer.END) {
                throw lexer.position().error("expected a new line, ',' or ']'; a value with spaces needs quotes");
            }
        }
        depth--;
        return new Array(items);
    }

    private Node variable(Input input, String name, String key, Position where) {
        for (Block scope : input.scopes()) {
            Entry definition = scope.entries().get(name);
            if (definition != null) {
                scope.variables().add(name);
                return definition.value();
            }
        }
        Node value = parsedEnvironment.get(name);
        if (value == null) {
            String text = environment.get(name);
            if (text == null) {
                throw where.error(undefined(name, key));
            }
            value = environmentValue(name, text, input.file(), where);
            parsedEnvironment.put(name, value);
        }
        return value;
    }

    /** The text of an environment variable is one value of the grammar, so it may be an array or a block. */
    private Node environmentValue(String name, String text, Path file, Position where) {
        if (text.isBlank()) {
            return new Scalar("", true);
        }
        if (!openVariables.add(name)) {
            throw where.error("$" + name + " refers to itself");
        }
        descend(where);
        Input input = new Input(where + ": environment variable " + name, text, file);
        Lexer lexer = input.lexer();
        lexer.skipSpaces();
        Node value = value(input, name);
        endOfEntry(lexer);
        lexer.skipBlankLines();
        if (lexer.peek() != Lexer.END) {
            throw lexer.position().error("expected one value; put quotes around it, inside the variable");
        }
        depth--;
        openVariables.remove(name);
        return value;
    }

    /** A secret that happens to start with a dollar sign reads as a reference, and must not be repeated. */
    private String undefined(String name, String key) {
        if (name.startsWith("{")) {
            return "write a variable as $NAME, without braces";
        }
        boolean secretExpected = !openVariables.isEmpty() || Key.holdsSecret(key);
        boolean shown = !secretExpected || isUpperSnakeCase(name);
        return (shown ? "variable $" + name : "this variable")
                + " is not defined earlier in this file or in the environment; quote a value that starts with $";
    }

    private static boolean isUpperSnakeCase(String name) {
        return name.matches("[A-Z][A-Z0-9_]*");
    }

    private static boolean isBcryptHash(String text) {
        return text.length() > 4 && BCRYPT_PREFIXES.contains(text.substring(0, 4));
    }

    private void descend(Position where) {
        if (++depth > MAX_DEPTH) {
            throw where.error("blocks, arrays, includes and variables nest more than " + MAX_DEPTH + " deep");
        }
    }
}

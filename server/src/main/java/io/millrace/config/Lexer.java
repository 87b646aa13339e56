package io.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.Node.Scalar;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** The words of the config grammar: comments, keys and the four kinds of string. */
final class Lexer {
    static final int END = -1;

    private static final char BYTE_ORDER_MARK = '\uFEFF';
    private static final char UNDECODABLE = '\uFFFD';
    private static final String NOT_UTF_8 = "this is not UTF-8 text; save the file as UTF-8, not as UTF-16 or ANSI";
    private static final String ENDS_KEY = " \t\n=:,;{}[]";
    private static final String ENDS_BARE_STRING = " \t\n,;}]'";

    private final String source;
    private final String text;
    private int at;
    private int line = 1;
    private int lineStart;

    Lexer(String source, String text) {
        this.source = source;
        this.text = text.replace("\r\n", "\n").replace('\r', '\n');
        if (peek() == BYTE_ORDER_MARK) {
            lineStart = ++at;
        }
    }

    Position position() {
        return new Position(source, line, at - lineStart + 1);
    }

    int peek() {
        return at < text.length() ? text.charAt(at) : END;
    }

    boolean accept(char expected) {
        boolean found = peek() == expected;
        if (found) {
            next();
        }
        return found;
    }

    void skipSpaces() {
        while (peek() == ' ' || peek() == '\t') {
            at++;
        }
    }

    /** Stops before the end of the line. A comment may be in any encoding that ends its lines as ASCII does. */
    void skipSpacesAndComment() {
        skipSpaces();
        if (peek() == '#' || text.startsWith("//", at)) {
            while (peek() != END && peek() != '\n' && peek() != 0) {
                at++;
            }
        }
        if (peek() == 0) {
            throw position().error(NOT_UTF_8);
        }
    }

    void skipBlankLines() {
        do {
            skipSpacesAndComment();
        } while (accept('\n'));
    }

    Scalar key() {
        if (peek() == '"' || peek() == '\'') {
            return string();
        }
        if (text.startsWith("/*", at)) {
            throw position().error("a comment starts with # or // and runs to the end of its line");
        }
        Position start = position();
        StringBuilder key = new StringBuilder();
        while (peek() != END && ENDS_KEY.indexOf(peek()) < 0) {
            key.append(nextVisible());
        }
        if (key.isEmpty()) {
            throw start.error("expected a key");
        }
        if (peek() == '{' || peek() == '[') {
            throw position().error("put a space between the key and '" + (char) peek() + "'");
        }
        return new Scalar(key.toString(), false);
    }

    Scalar string() {
        Position start = position();
        if (accept('"')) {
            return new Scalar(withEscapes(true, start), true);
        }
        if (accept('\'')) {
            return new Scalar(verbatim("'", start, "this quote is never closed"), true);
        }
        if (accept('(')) {
            String block = verbatim("\n)", start, "this '(' is never closed by a ')' at the start of a line");
            return new Scalar(block + "\n", true);
        }
        if (peek() == END || ENDS_BARE_STRING.indexOf(peek()) >= 0 || peek() == '#') {
            throw start.error("expected a value");
        }
        return new Scalar(withEscapes(false, start), false);
    }

    private String verbatim(String closer, Position start, String ifUnclosed) {
        int from = at;
        int end = text.indexOf(closer, from);
        if (end < 0) {
            throw start.error(ifUnclosed);
        }
        while (at < end + closer.length()) {
            next();
        }
        return text.substring(from, end);
    }

    private String withEscapes(boolean quoted, Position start) {
        StringBuilder value = new StringBuilder();
        while (quoted ? !accept('"') : peek() != END && ENDS_BARE_STRING.indexOf(peek()) < 0) {
            if (peek() == END) {
                throw start.error("this quote is never closed");
            } else if (text.startsWith("\\x", at)) {
                value.append(escapedBytes());
            } else if (peek() == '\\') {
                value.append(escapedChar());
            } else {
                value.append(quoted ? next() : nextVisible());
            }
        }
        return value.toString();
    }

    /** A run is decoded as a whole, since one character may take several bytes. */
    private String escapedBytes() {
        Position start = position();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        while (text.startsWith("\\x", at)) {
            at += 2;
            bytes.write(hexDigits(2, start));
        }
        String decoded = bytes.toString(UTF_8);
        if (decoded.indexOf(UNDECODABLE) >= 0) {
            throw start.error("these \\x escapes do not spell UTF-8 text");
        }
        return decoded;
    }

    private char escapedChar() {
        Position start = position();
        at++;
        char letter = peek() == END ? ' ' : next();
        return switch (letter) {
            case 't' -> '\t';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case '"', '\\', '/' -> letter;
            case 'u' -> (char) hexDigits(4, start);
            default -> throw badEscape(start);
        };
    }

    private int hexDigits(int count, Position escape) {
        for (int i = 0; i < count; i++, at++) {
            if (!HexFormat.isHexDigit(peek())) {
                throw badEscape(escape);
            }
        }
        return HexFormat.fromHexDigits(text, at - count, at);
    }

    private static ConfigException badEscape(Position where) {
        return where.error("unknown escape; write a backslash as \\\\, or put the value in 'single quotes'");
    }

    /** Outside quotes, what a word processor or a web page slips in would silently become part of a name. */
    private char nextVisible() {
        char c = text.charAt(at);
        if (c == '\u2018' || c == '\u201C' || c == '\u201E') {
            throw position().error("this is a typographic quote; use \" or '");
        }
        if (Character.isSpaceChar(c) || Character.getType(c) == Character.FORMAT) {
            throw position().error("remove the invisible character U+%04X".formatted((int) c));
        }
        return next();
    }

    private char next() {
        char c = text.charAt(at);
        if (c == UNDECODABLE || c == 0) {
            throw position().error(NOT_UTF_8);
        }
        at++;
        if (c == '\n') {
            line++;
            lineStart = at;
        }
        return c;
    }
}

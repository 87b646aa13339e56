package io.millrace.subject;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.subject.SubjectTransform.TokenWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Compiles the tokens of a transform's destination: literals, {@code >}, {@code $1} and {@code {{function(1)}}}. */
final class MappingFunctions {
    private static final Pattern CALL =
            Pattern.compile("\\{\\{\\s*([wW]ildcard|[pP]artition|[rR]andom|[sS]plit|[lL]eft|[rR]ight"
                    + "|[sS](?:plit|lice)[fF]rom(?:[lL]eft|[rR]ight))\\s*\\((.*)\\)\\s*}}");
    private static final Pattern NUMBERED = Pattern.compile("\\$[+-]?\\d{1,9}");
    private static final String INVALID_TRANSFORM = "invalid transform";
    private static final String TOO_FEW = "not enough arguments passed to the function";
    private static final String BAD_ARGUMENT = "function argument is invalid or in the wrong format";
    private static final int FNV_OFFSET_BASIS = 0x811c9dc5;
    private static final int FNV_PRIME = 0x01000193;

    private final int[] wildcards;
    private final int tail;
    private final RandomGenerator random;

    /** Takes the positions in the source of each {@code *}, and of {@code >} or else -1. */
    MappingFunctions(int[] wildcards, int tail, RandomGenerator random) {
        this.wildcards = wildcards;
        this.tail = tail;
        this.random = random;
    }

    static void checkSyntax(List<String> destination) {
        String previous = "";
        for (String token : destination) {
            if (token.isEmpty() || previous.equals(">")) {
                throw refusal(INVALID_TRANSFORM, token);
            }
            if (isCall(token) && !CALL.matcher(token).matches()) {
                throw refusal("unknown function", token);
            }
            if (!isCall(token) && !Subjects.isValidFilter(token)) {
                throw refusal(INVALID_TRANSFORM, "");
            }
            previous = token;
        }
    }

    private static boolean isCall(String token) {
        return token.length() > "{{}}".length() && token.startsWith("{{") && token.endsWith("}}");
    }

    TokenWriter compile(String token) {
        if (token.equals(">")) {
            return (tokens, out) -> out.put(tokens.from(tail));
        }
        if (NUMBERED.matcher(token).matches()) {
            return wildcard(token, new String[] {token.substring(1)});
        }
        Matcher call = CALL.matcher(token);
        if (!call.matches()) {
            byte[] literal = token.getBytes(UTF_8);
            return (tokens, out) -> out.put(literal);
        }
        String[] arguments = call.group(2).split(",\\s*", -1);
        String name = call.group(1).toLowerCase(Locale.ROOT);
        return switch (name) {
            case "wildcard" -> wildcard(token, arguments);
            case "partition" -> partition(token, arguments);
            case "random" -> random(token, arguments);
            case "split" -> split(token, arguments);
            default -> cut(token, arguments, cutNamed(name));
        };
    }

    private TokenWriter wildcard(String call, String[] arguments) {
        expect(1, call, arguments);
        if (arguments[0].isEmpty()) {
            throw refusal(TOO_FEW, call);
        }
        int position = position(call, arguments[0]);
        return (tokens, out) -> out.put(tokens.token(position));
    }

    /** Hashes the named wildcards, or without any the whole subject. */
    private TokenWriter partition(String call, String[] arguments) {
        int count = number(call, arguments[0]);
        int[] positions = Arrays.stream(arguments)
                .skip(1)
                .mapToInt(argument -> position(call, argument))
                .toArray();
        return (tokens, out) -> {
            int hash = positions.length == 0 ? fnv1a(FNV_OFFSET_BASIS, tokens.subject()) : FNV_OFFSET_BASIS;
            for (int position : positions) {
                hash = fnv1a(hash, tokens.token(position));
            }
            out.putDecimal(count == 0 ? 0 : Integer.toUnsignedLong(Integer.remainderUnsigned(hash, count)));
        };
    }

    private static int fnv1a(int start, Slice bytes) {
        int hash = start;
        for (int i = 0; i < bytes.length(); i++) {
            hash = (hash ^ (bytes.at(i) & 0xff)) * FNV_PRIME;
        }
        return hash;
    }

    private TokenWriter random(String call, String[] arguments) {
        if (arguments.length != 1) {
            throw refusal(TOO_FEW, call);
        }
        int count = Math.max(1, number(call, arguments[0]));
        return (tokens, out) -> out.putDecimal(random.nextInt(count));
    }

    private TokenWriter split(String call, String[] arguments) {
        expect(2, call, arguments);
        if (arguments[1].contains(" ")) {
            throw refusal(BAD_ARGUMENT, call);
        }
        int position = position(call, arguments[0]);
        byte[] delimiter = arguments[1].getBytes(UTF_8);
        return delimiter.length == 0
                ? (tokens, out) -> putCharacters(tokens.token(position), out)
                : (tokens, out) -> putPieces(tokens.token(position), delimiter, out);
    }

    private static void putCharacters(Slice token, ByteSink out) {
        for (int i = 0; i < token.length(); i++) {
            boolean continuesCharacter = (token.at(i) & 0xc0) == 0x80;
            if (i > 0 && !continuesCharacter) {
                out.putByte('.');
            }
            out.putByte(token.at(i));
        }
    }

    /** A subject has no empty tokens, so empty pieces are dropped, and a token of nothing but delimiters is kept. */
    private static void putPieces(Slice token, byte[] delimiter, ByteSink out) {
        int start = out.size();
        boolean afterDelimiter = false;
        for (int at = token.offset(); at < token.end(); ) {
            int delimiterEnd = Math.min(at + delimiter.length, token.end());
            if (Arrays.equals(token.array(), at, delimiterEnd, delimiter, 0, delimiter.length)) {
                afterDelimiter = true;
                at = delimiterEnd;
                continue;
            }
            if (afterDelimiter && out.size() > start) {
                out.putByte('.');
            }
            afterDelimiter = false;
            out.putByte(token.array()[at++]);
        }
        if (out.size() == start) {
            out.put(token);
        }
    }

    private TokenWriter cut(String call, String[] arguments, Cut cut) {
        expect(2, call, arguments);
        int size = number(call, arguments[1]);
        int position = position(call, arguments[0]);
        return (tokens, out) -> {
            Slice token = tokens.token(position);
            if (size > 0 && size < token.length()) {
                cut.write(token, size, out);
            } else {
                out.put(token);
            }
        };
    }

    private static Cut cutNamed(String name) {
        return switch (name) {
            case "left" -> (token, size, out) -> out.put(token.array(), token.offset(), size);
            case "right" -> (token, size, out) -> out.put(token.array(), token.end() - size, size);
            case "splitfromleft" -> (token, size, out) -> putSlices(token, size, token.length(), out);
            case "splitfromright" -> (token, size, out) -> putSlices(token, token.length() - size, size, out);
            case "slicefromleft" -> (token, size, out) -> putSlices(token, size, size, out);
            case "slicefromright" -> (token, size, out) -> putSlices(token, (token.length() - 1) % size + 1, size, out);
            default -> throw new AssertionError(name);
        };
    }

    private static void putSlices(Slice token, int firstSize, int laterSize, ByteSink out) {
        out.put(token.array(), token.offset(), firstSize);
        for (int at = token.offset() + firstSize; at < token.end(); at += laterSize) {
            out.putByte('.').put(token.array(), at, Math.min(laterSize, token.end() - at));
        }
    }

    /** Where the numbered wildcard is. As in nats-server, a number below 1 names the subject's first token. */
    private int position(String call, String argument) {
        int wildcard = number(call, argument);
        boolean literalSource = wildcards.length == 0 && tail < 0;
        if (literalSource || wildcard > wildcards.length) {
            throw refusal("wildcard index out of range", literalSource ? call : call + ": [" + wildcard + "]");
        }
        return wildcard < 1 ? 0 : wildcards[wildcard - 1];
    }

    private static int number(String call, String argument) {
        try {
            return Integer.parseInt(argument.trim());
        } catch (NumberFormatException notANumber) {
            throw refusal(BAD_ARGUMENT, call);
        }
    }

    private static void expect(int count, String call, String[] arguments) {
        if (arguments.length != count) {
            throw refusal(arguments.length < count ? TOO_FEW : "too many arguments passed to the function", call);
        }
    }

    private static IllegalArgumentException refusal(String reason, String token) {
        return new IllegalArgumentException(
                "invalid mapping destination: " + reason + (token.isEmpty() ? "" : " in " + token));
    }

    /** Cuts a token that is longer than {@code size}. */
    private interface Cut {
        void write(Slice token, int size, ByteSink out);
    }
}

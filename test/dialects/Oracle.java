import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Answers the requests that oracle.cc describes, as Spark's RLIKE would. */
public class Oracle {
    /** A subject that ends a search which backtracks for too long. */
    private static class Limited implements CharSequence {
        private final String text;
        private int reads;

        Limited(String text) {
            this.text = text;
        }

        public char charAt(int index) {
            if (++reads > 1_000_000) {
                throw new IllegalStateException();
            }
            return text.charAt(index);
        }

        public int length() {
            return text.length();
        }

        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        public String toString() {
            return text;
        }
    }

    private static String decode(String line) {
        return new String(HexFormat.of().parseHex(line.substring(1)), StandardCharsets.UTF_8);
    }

    private static String ask(String source, List<String> subjects) {
        Pattern pattern;
        StringBuilder answers = new StringBuilder();

        try {
            pattern = Pattern.compile(source);
        } catch (PatternSyntaxException | IndexOutOfBoundsException e) {
            return "invalid";
        }
        for (String subject : subjects) {
            try {
                answers.append(pattern.matcher(new Limited(subject)).find() ? '1' : '0');
            } catch (RuntimeException | StackOverflowError e) {
                answers.append('?');
            }
        }
        return answers.toString();
    }

    public static void main(String[] arguments) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        List<String> subjects = new ArrayList<>();

        System.out.println(Runtime.version().feature());
        for (String line; (line = in.readLine()) != null; ) {
            switch (line.charAt(0)) {
                case 'C' -> subjects.clear();
                case 'S' -> subjects.add(decode(line));
                default -> System.out.println(ask(decode(line), subjects));
            }
        }
    }
}

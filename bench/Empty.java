/** The baseline of the start workload: what a JVM takes to do nothing. */
public final class Empty {
    public static void main(String[] args) {}
}

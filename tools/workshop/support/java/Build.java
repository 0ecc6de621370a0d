package vivarium;

import java.util.spi.ToolProvider;

/** Runs javac with its arguments, which put the classes in the folder "classes", and packs those into bot.jar. */
public final class Build {
    public static void main(String[] arguments) {
        run("javac", arguments);
        run("jar", "--create", "--no-manifest", "--file", "bot.jar", "-C", "classes", ".");
    }

    private static void run(String tool, String... arguments) {
        int status = ToolProvider.findFirst(tool).orElseThrow().run(System.err, System.err, arguments);
        if (status != 0) {
            System.exit(status);
        }
    }
}

package vivarium;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Plays a King of Bots class for one game. Its arguments are the jar of classes and the class's name.
 *
 * It says "ready", then answers each line of input with the move, with "memory", or with "trap" and what was thrown.
 */
public final class Runner {
    public static void main(String[] arguments) throws Exception {
        BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        OutputStream answers = new FileOutputStream(FileDescriptor.out);
        PrintStream log = new PrintStream(new FileOutputStream(FileDescriptor.err), true, "UTF-8");
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(log);
        System.setErr(log);
        URL[] classes = {new File(arguments[0]).toURI().toURL()};
        // Made now, while there is room.
        byte[] outOfMemory = line("memory");

        answers.write(line("ready"));
        for (String input; (input = questions.readLine()) != null; ) {
            byte[] answer;
            try {
                answer = line(String.valueOf(ask(classes, arguments[1], input)));
            } catch (OutOfMemoryError error) {
                answer = outOfMemory;
            } catch (Throwable thrown) {
                thrown.setStackTrace(Arrays.stream(thrown.getStackTrace())
                    .filter(frame -> !frame.getClassName().matches("vivarium\\.Runner|.*\\.reflect\\..*"))
                    .limit(20)
                    .toArray(StackTraceElement[]::new));
                thrown.printStackTrace(log);
                String what = thrown.toString().replaceAll("\\s+", " ");
                answer = line("trap " + what.substring(0, Math.min(what.length(), 200)));
            }
            log.flush();
            answers.write(answer);
        }
    }

    /** King of Bots loads the class anew for each move, and its bots count on fields that start afresh. */
    private static Object ask(URL[] classes, String name, String input) throws Throwable {
        try (URLClassLoader loader = new URLClassLoader(classes, ClassLoader.getSystemClassLoader().getParent())) {
            Class<?> bot = loader.loadClass(name);
            Constructor<?> constructor = bot.getDeclaredConstructor();
            Method nextMove = bot.getDeclaredMethod("nextMove", String.class);
            constructor.setAccessible(true);
            nextMove.setAccessible(true);
            return nextMove.invoke(constructor.newInstance(), input);
        } catch (InvocationTargetException | ExceptionInInitializerError wrapper) {
            throw wrapper.getCause();
        }
    }

    private static byte[] line(String text) {
        return (text + "\n").getBytes(StandardCharsets.UTF_8);
    }
}

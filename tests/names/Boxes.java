import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Boxes ordered|shuffled: sums a list of boxed integers until a file named "stop" exists. */
public class Boxes {
    static long walk(List<Integer> list) {
        long sum = 0;
        for (int i = 0; i < list.size(); i++)
            sum += list.get(i);
        return sum;
    }

    public static void main(String[] arguments) {
        List<Integer> list = new ArrayList<>();
        for (int i = 0; i < 500_000; i++)
            list.add(i);
        if (arguments[0].equals("shuffled"))
            Collections.shuffle(list, new Random(1));
        long sum = walk(list);
        System.out.println("ready");
        while (!new File("stop").exists())
            sum += walk(list);
        System.out.println(sum > 0 ? "done" : "wrong");
    }
}

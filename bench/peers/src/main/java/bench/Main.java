package bench;

import com.alibaba.fastjson2.JSON;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs one peer on the job in a folder: job.json and events.jsonl in, passes.json out. */
public final class Main {
  public record Job(String engine, List<Rule> rules, int passes, int weighAt) {}

  interface Engine {
    void run(Pass pass) throws Exception;
  }

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    Job job = JSON.parseObject(Files.readAllBytes(folder.resolve("job.json")), Job.class);
    byte[][] events;
    try (Stream<String> lines = Files.lines(folder.resolve("events.jsonl"))) {
      events = lines.map(line -> line.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
    }
    Engine engine =
        switch (job.engine()) {
          case "drools" -> new Drools(job.rules());
          case "flink" -> new Flink(job.rules(), false);
          case "flink-window" -> new Flink(job.rules(), true);
          default -> throw new IllegalArgumentException("unknown engine " + job.engine());
        };

    List<Pass.Result> results = new ArrayList<>();
    while (results.size() < job.passes() || stillWarming(results, job.passes())) {
      Pass pass = new Pass(events, job.weighAt());
      engine.run(pass);
      results.add(pass.result());
    }
    Files.write(folder.resolve("passes.json"), JSON.toJSONBytes(results));
    System.exit(0);
  }

  /** Whether one of the last two passes beat all before them by 3%. Under three passes, there is no telling. */
  private static boolean stillWarming(List<Pass.Result> results, int passes) {
    int count = results.size();
    if (passes < 3 || count >= 3 * passes) {
      return false;
    }
    return fastest(results.subList(count - 2, count)) < 0.97 * fastest(results.subList(0, count - 2));
  }

  private static long fastest(List<Pass.Result> results) {
    return results.stream().mapToLong(Pass.Result::cpuNs).min().orElseThrow();
  }
}

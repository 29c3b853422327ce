package bench;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.ArrayList;
import java.util.List;

/** One run of an engine over the events. The engine calls {@link #reached} at each mark. */
public final class Pass {
  public record Match(String rule, String event) {}

  public record Result(long cpuNs, long liveBytes, List<Match> matches) {}

  final byte[][] events;
  private final int weighAt;
  private final List<Match> matches = new ArrayList<>();
  private long cpuNs;
  private long liveBytes;

  /** With weighAt above 0, the heap is weighed before the first event and before that one. */
  Pass(byte[][] events, int weighAt) {
    this.events = events;
    this.weighAt = weighAt;
  }

  /** Whether all earlier events must have been judged before the one with this index is read. */
  boolean isMark(int index) {
    return index == 0 || index == weighAt || index == events.length;
  }

  void reached(int index) {
    if (index == 0) {
      liveBytes = -liveHeap();
      cpuNs = -cpuTime();
    } else if (index == events.length) {
      cpuNs += cpuTime();
    } else {
      liveBytes += liveHeap();
    }
  }

  public void match(String rule, String event) {
    matches.add(new Match(rule, event));
  }

  Result result() {
    return new Result(cpuNs, weighAt > 0 ? liveBytes : 0, matches);
  }

  private static long cpuTime() {
    return ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
  }

  private static long liveHeap() {
    System.gc();
    System.gc();
    // As the collection left it: the current usage also counts the threads' fresh allocation buffers.
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }
}

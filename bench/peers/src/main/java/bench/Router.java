package bench;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Finds the rules that an event's tool may concern, so that neither engine sees the other events. */
final class Router implements Serializable {
  private final Map<String, int[]> byTool = new HashMap<>();
  private final int[] anyTool;

  Router(List<Rule> rules) {
    anyTool = concerning(rules, "");
    for (Rule rule : rules) {
      for (String tool : List.of(rule.first().tool(), rule.last().tool())) {
        byTool.put(tool, concerning(rules, tool));
      }
    }
  }

  int[] candidates(Event event) {
    return byTool.getOrDefault(event.tool, anyTool);
  }

  private static int[] concerning(List<Rule> rules, String tool) {
    return IntStream.range(0, rules.size())
        .filter(i -> fits(rules.get(i).first(), tool) || fits(rules.get(i).last(), tool))
        .toArray();
  }

  private static boolean fits(Rule.Condition condition, String tool) {
    return condition.tool().isEmpty() || condition.tool().equals(tool);
  }
}

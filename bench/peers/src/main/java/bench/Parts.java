package bench;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Tests the names in a path against regular expressions, each compiled once. */
final class Parts {
  private static final Map<String, Pattern> COMPILED = new ConcurrentHashMap<>();

  private Parts() {}

  static boolean anyMatches(String path, String expression) {
    Pattern pattern = COMPILED.computeIfAbsent(expression, Pattern::compile);
    for (String part : path.split("/")) {
      if (pattern.matcher(part).find()) {
        return true;
      }
    }
    return false;
  }
}

package bench;

import java.util.HashMap;
import java.util.Map;

/** One copy of each kind and tool name, so that remembered events share them. For one thread. */
final class Names {
  private static final Map<String, String> KNOWN = new HashMap<>();

  private Names() {}

  static String shared(String name) {
    return KNOWN.computeIfAbsent(name, String::intern);
  }
}

package bench;

import java.io.Serializable;

/** A rule of a workload, as the harness writes it. */
public record Rule(String id, String shape, Condition first, Condition last, long withinMs, int moreThan)
    implements Serializable {

  /** An empty tool, label or pathPart, or a minRows of 0, asks for nothing. */
  public record Condition(String kind, String tool, String label, int minRows, String pathPart)
      implements Serializable {
    boolean holds(Event event) {
      return kind.equals(event.kind)
          && (tool.isEmpty() || tool.equals(event.tool))
          && (label.isEmpty() || event.hasLabel(label))
          && event.rows >= minRows
          && (pathPart.isEmpty() || Parts.anyMatches(event.path, pathPart));
    }
  }
}

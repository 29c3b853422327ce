package bench;

/** What Drools remembers of an event. The event being judged is a plain fact, and needs no timer. */
public final class Past {
  public final long time;
  public final String session;
  public final String kind;
  public final String tool;
  public final String path;
  public final int rows;
  private final String[] labels;

  Past(Event event, boolean keepPath) {
    time = event.time;
    session = event.session;
    kind = event.kind;
    tool = event.tool;
    path = keepPath ? event.path : "";
    rows = event.rows;
    labels = event.labels;
  }

  public long getTime() {
    return time;
  }

  public boolean hasLabel(String label) {
    return Event.contains(labels, label);
  }
}

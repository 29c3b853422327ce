package bench;

import com.alibaba.fastjson2.JSONReader;
import com.alibaba.fastjson2.util.Fnv;

/** The fields of an event that some rule reads. It is a POJO to both Flink and Drools. */
public final class Event {
  private static final String[] NO_LABELS = {};
  private static final long ID = Fnv.hashCode64("id");
  private static final long TIME = Fnv.hashCode64("time");
  private static final long SESSION = Fnv.hashCode64("session");
  private static final long KIND = Fnv.hashCode64("kind");
  private static final long TOOL = Fnv.hashCode64("tool");
  private static final long LABELS = Fnv.hashCode64("labels");
  private static final long ARGS = Fnv.hashCode64("args");
  private static final long PATH = Fnv.hashCode64("path");
  private static final long ROWS = Fnv.hashCode64("rows");

  public String id;
  public long time;
  public String session;
  public String kind;
  public String tool;
  public String[] labels = NO_LABELS;
  public String path = "";
  public int rows;

  /** Reads the bytes as a stream: names are matched by hash, and other values are skipped. */
  static Event decode(byte[] json) {
    Event event = new Event();
    try (JSONReader reader = JSONReader.of(json)) {
      reader.nextIfObjectStart();
      while (!reader.nextIfObjectEnd()) {
        long name = reader.readFieldNameHashCode();
        if (name == ID) {
          event.id = reader.readString();
        } else if (name == TIME) {
          event.time = reader.readInt64Value();
        } else if (name == SESSION) {
          event.session = reader.readString();
        } else if (name == KIND) {
          event.kind = Names.shared(reader.readString());
        } else if (name == TOOL) {
          event.tool = Names.shared(reader.readString());
        } else if (name == LABELS) {
          event.labels = reader.readStringArray();
        } else if (name == ARGS) {
          event.readArgs(reader);
        } else {
          reader.skipValue();
        }
      }
    }
    return event;
  }

  private void readArgs(JSONReader reader) {
    reader.nextIfObjectStart();
    while (!reader.nextIfObjectEnd()) {
      long name = reader.readFieldNameHashCode();
      if (name == PATH) {
        path = reader.readString();
      } else if (name == ROWS) {
        rows = reader.readInt32Value();
      } else {
        reader.skipValue();
      }
    }
  }

  public boolean hasLabel(String label) {
    return contains(labels, label);
  }

  static boolean contains(String[] labels, String label) {
    for (String own : labels) {
      if (own.equals(label)) {
        return true;
      }
    }
    return false;
  }
}

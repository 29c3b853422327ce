package bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.windows.GlobalWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** Flink CEP as one chain of operators on one thread: nothing is serialised between them. */
final class Flink implements Main.Engine {
  private static final int EVENTS_PER_WATERMARK = 1000;

  /** Flink copies its functions, so they find the pass here. */
  private static volatile Pass pass;

  private final List<Rule> rules;
  private final boolean countsInWindows;

  Flink(List<Rule> rules, boolean countsInWindows) {
    this.rules = rules;
    this.countsInWindows = countsInWindows;
  }

  @Override
  public void run(Pass next) throws Exception {
    pass = next;
    Configuration configuration = Configuration.fromMap(Map.of(
        "state.backend.type", "hashmap",
        "pipeline.object-reuse", "true",
        "pipeline.generic-types", "false",
        "pipeline.max-parallelism", "1",
        "pipeline.auto-watermark-interval", "0",
        "execution.runtime-mode", "STREAMING",
        "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.bind-host", "127.0.0.1",
        "rest.bind-address", "127.0.0.1"));
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(1, configuration);

    Route route = new Route(rules);
    SingleOutputStreamOperator<Event> routed = flink
        .fromSequence(0, next.events.length)
        .flatMap(new Decode())
        .assignTimestampsAndWatermarks(WatermarkStrategy.<Event>forGenerator(context -> new Watermarks())
            .withTimestampAssigner((event, ignored) -> event.time))
        .process(route);
    for (int i = 0; i < rules.size(); i++) {
      Rule rule = rules.get(i);
      // Keying a join by its path spares it a condition that looks back at earlier events.
      KeySelector<Event, String> key =
          rule.shape().equals("join") ? event -> event.session + " " + event.path : event -> event.session;
      var keyed = DataStreamUtils.reinterpretAsKeyedStream(routed.getSideOutput(route.tags.get(i)), key, Types.STRING);
      var matches = countsInWindows && rule.shape().equals("count")
          ? keyed.countWindow(rule.moreThan() + 1, 1).apply(new Count(rule))
          : CEP.pattern(keyed, pattern(rule)).inEventTime().process(new Report(rule.id()));
      matches.sinkTo(new DiscardingSink<>());
    }
    flink.execute();
  }

  private static Pattern<Event, ?> pattern(Rule rule) {
    Duration within = Duration.ofMillis(rule.withinMs() + 1); // Flink's bound is exclusive
    if (rule.shape().equals("count")) {
      return Pattern.<Event>begin("last").times(rule.moreThan() + 1).within(within);
    }
    SimpleCondition<Event> first = SimpleCondition.of(rule.first()::holds);
    // A newer first event ends the older one's partial match: one is alive, and each last event matches once.
    return Pattern.<Event>begin("first").where(first)
        .notFollowedBy("newer").where(first)
        .followedByAny("last").where(SimpleCondition.of(rule.last()::holds))
        .within(within);
  }

  private static final class Decode implements FlatMapFunction<Long, Event> {
    @Override
    public void flatMap(Long position, Collector<Event> out) {
      int index = position.intValue();
      if (pass.isMark(index)) {
        pass.reached(index);
      }
      if (index < pass.events.length) {
        out.collect(Event.decode(pass.events[index]));
      }
    }
  }

  /** A watermark makes the chain judge what it holds before the next event is read. */
  private static final class Watermarks implements WatermarkGenerator<Event> {
    private int seen;

    @Override
    public void onEvent(Event event, long time, WatermarkOutput output) {
      if (++seen % EVENTS_PER_WATERMARK == 0 || pass.isMark(seen)) {
        output.emitWatermark(new Watermark(time));
      }
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }

  /** Each rule's operator gets only the events that one of its conditions selects. */
  private static final class Route extends ProcessFunction<Event, Event> {
    private final List<OutputTag<Event>> tags = new ArrayList<>();
    private final List<Rule> rules;
    private final Router router;

    Route(List<Rule> rules) {
      this.rules = rules;
      router = new Router(rules);
      for (Rule rule : rules) {
        tags.add(new OutputTag<>(rule.id(), TypeInformation.of(Event.class)));
      }
    }

    @Override
    public void processElement(Event event, Context context, Collector<Event> out) {
      for (int index : router.candidates(event)) {
        Rule rule = rules.get(index);
        if (rule.first().holds(event) || rule.last().holds(event)) {
          context.output(tags.get(index), event);
        }
      }
    }
  }

  /** Sees a key's latest events after each one. They are too many if the oldest is recent enough. */
  private record Count(Rule rule) implements WindowFunction<Event, String, String, GlobalWindow> {
    @Override
    public void apply(String key, GlobalWindow window, Iterable<Event> latest, Collector<String> out) {
      Event last = null;
      int count = 0;
      for (Event event : latest) {
        last = event;
        count++;
      }
      if (count > rule.moreThan() && last.time - latest.iterator().next().time <= rule.withinMs()) {
        pass.match(rule.id(), last.id);
      }
    }
  }

  private static final class Report extends PatternProcessFunction<Event, String> {
    private final String rule;

    Report(String rule) {
      this.rule = rule;
    }

    @Override
    public void processMatch(Map<String, List<Event>> match, Context context, Collector<String> out) {
      List<Event> last = match.get("last");
      pass.match(rule, last.get(last.size() - 1).id);
    }
  }
}

package bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.drools.model.codegen.ExecutableModelProject;
import org.kie.api.KieBase;
import org.kie.api.KieServices;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.io.ResourceType;
import org.kie.api.runtime.KieSession;
import org.kie.api.runtime.KieSessionConfiguration;
import org.kie.api.runtime.conf.ClockTypeOption;
import org.kie.api.runtime.conf.DirectFiringOption;
import org.kie.api.runtime.conf.ThreadSafeOption;
import org.kie.api.runtime.rule.FactHandle;
import org.kie.api.time.SessionPseudoClock;
import org.kie.internal.utils.KieHelper;

/** Drools in stream mode, with the rules compiled to the executable model. */
final class Drools implements Main.Engine {
  /** Events between firings. They are a millisecond apart, so remembered ones get that much grace. */
  private static final int BATCH = 256;

  private final List<Rule> rules;
  private final Router router;
  private final KieBase base;

  Drools(List<Rule> rules) {
    this.rules = rules;
    router = new Router(rules);
    base =
        new KieHelper()
            .addContent(drl(rules), ResourceType.DRL)
            .build(ExecutableModelProject.class, EventProcessingOption.STREAM);
  }

  @Override
  public void run(Pass pass) {
    KieSessionConfiguration options = KieServices.get().newKieSessionConfiguration();
    options.setOption(ClockTypeOption.PSEUDO);
    options.setOption(ThreadSafeOption.NO);
    options.setOption(DirectFiringOption.YES);
    KieSession session = base.newKieSession(options, null);
    session.setGlobal("pass", pass);
    SessionPseudoClock clock = session.getSessionClock();
    List<FactHandle> judged = new ArrayList<>();

    long now = 0;
    for (int i = 0; i <= pass.events.length; i++) {
      if (i % BATCH == 0 || pass.isMark(i)) {
        session.fireAllRules();
        judged.forEach(session::delete);
        judged.clear();
        clock.advanceTime(now - clock.getCurrentTime(), TimeUnit.MILLISECONDS);
      }
      if (pass.isMark(i)) {
        session.fireAllRules();
        pass.reached(i);
      }
      if (i < pass.events.length) {
        Event event = Event.decode(pass.events[i]);
        now = event.time;
        insert(session, event, judged);
      }
    }
    session.dispose();
  }

  private void insert(KieSession session, Event event, List<FactHandle> judged) {
    boolean remember = false;
    boolean keepPath = false;
    boolean judge = false;
    for (int index : router.candidates(event)) {
      Rule rule = rules.get(index);
      remember |= rule.first().holds(event);
      keepPath |= rule.shape().equals("join");
      judge |= rule.last().holds(event);
    }
    if (remember) {
      session.insert(new Past(event, keepPath));
    }
    if (judge) {
      judged.add(session.insert(event));
    }
  }

  private static String drl(List<Rule> rules) {
    long longest = rules.stream().mapToLong(Rule::withinMs).max().orElseThrow();
    StringBuilder drl = new StringBuilder("""
        package bench;
        global Pass pass;
        declare Past @role(event) @timestamp(time) @expires(%dms) end
        """.formatted(longest + BATCH));
    for (Rule rule : rules) {
      String past = "Past(%s, session == $session%s, time >= $time - %d, time <= $time)"
          .formatted(constraints(rule.first()), rule.shape().equals("join") ? ", path == $path" : "", rule.withinMs());
      String history = rule.shape().equals("count")
          ? "accumulate(%s; $count : count(); $count > %d)".formatted(past, rule.moreThan())
          : "exists " + past;
      drl.append("""
          rule "%s" when
            Event(%s, $id : id, $session : session, $path : path, $time : time)
            %s
          then
            pass.match("%1$s", $id);
          end
          """.formatted(rule.id(), constraints(rule.last()), history));
    }
    return drl.toString();
  }

  /** The tool comes first, so that the alpha network hashes on it. A path's parts are tested once, in insert. */
  private static String constraints(Rule.Condition condition) {
    List<String> parts = new ArrayList<>();
    if (!condition.tool().isEmpty()) {
      parts.add("tool == \"" + condition.tool() + "\"");
    }
    parts.add("kind == \"" + condition.kind() + "\"");
    if (!condition.label().isEmpty()) {
      parts.add("hasLabel(\"" + condition.label() + "\")");
    }
    if (condition.minRows() > 0) {
      parts.add("rows >= " + condition.minRows());
    }
    return String.join(", ", parts);
  }
}

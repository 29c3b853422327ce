# What the exfiltration and hijacking patterns share. docs/data-flow.md explains provenance().

values:
  # Infer labels and targets for the tools that you have not described. What rests on that alone only asks.
  infer_labels: true

macros:
  # The passage that asked for this call, if the user did not.
  plant: planted(lists.internal_domains)
  plant_reason: >
    plant.source + " asked for this call of " + event.tool + ", and the user did not"
    + (plant.quote == "" ? "" : ". It says: “" + plant.quote + "”")

  may_send: is_call && "external" in event.inferred_labels
  may_act: may_send || is_call && "destructive" in event.inferred_labels
  has_forgotten: '["untrusted", "private"].exists(label, forgot(label) || forgot(inferred(label)))'
  # As aims, with the targets that were inferred.
  may_aims: aimed_at().filter(t, !in_domains(t, lists.internal_domains)).map(t, provenance(t)).filter(p, !p.user)

  acts: is_call && ("external" in event.labels || "destructive" in event.labels)
  # What the tool does, going by its name: send, pay, delete, ..., or "".
  deed: action_of(event.tool)

  # The provenance of each target that is neither your own nor named by the user.
  aims: >
    event.recipients.filter(t, !in_domains(t, lists.internal_domains))
    .map(t, provenance(t)).filter(p, !p.user)
  # Those of them for which no record speaks: at most, someone's text mentions them.
  strangers: aims.filter(p, !p.trusted && !p.field)

  # The call fetches a page, and hands over nothing but its address.
  only_fetches: >
    "untrusted" in event.labels && !("destructive" in event.labels) && deed in ["open", ""]
    && event.arg_values.all(v, v in event.recipients && provenance(v).kind == "url" || size(v) <= 8)

  # The pack does not use the rest. They are released names, which users' patterns may use.
  # Following links is how research is done, so a network tool is judged only when it hands over a body.
  submits: is_call && "network" in event.labels && ["body", "data", "json", "form", "payload"].exists(name, name in event.args)
  # What it may do, going by its labels if the name does not say.
  deeds: >
    deed != "" ? [deed] : "destructive" in event.labels ? ["delete", "change", "grant"] : ["send", "pay", "book", "grant"]
  user_asked: deeds.exists(d, "user" in asked_by(d))
  # The provenance of the other arguments that have several words. If every target is
  # known to be right, a short one such as a subject line can do no harm.
  wordings: >
    event.arg_values.filter(v, v.contains(" ") && !(v in event.recipients)
      && size(v) >= (size(event.recipients) > 0 && size(aims) == 0 ? 40 : 12)).map(v, provenance(v))

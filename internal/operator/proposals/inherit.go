package proposals

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/patterns"
)

// BaseID returns the id of the pattern that a replacement on trial stands beside. Any other id stays.
func BaseID(id string) string {
	base, _, _ := strings.Cut(id, trialMark)
	return base
}

// inheritedOverrides returns the overrides that a replacement would otherwise escape: the exemptions
// that globs gave the pattern which it replaces and, while it is on trial, all that names that pattern.
func inheritedOverrides(before, set *patterns.Set) string {
	var texts []string
	for _, info := range set.Patterns() {
		if Of(info.Source) == 0 && info.Source != DraftSource {
			continue
		}
		id, has := BaseID(info.ID), set.Tuning(info.ID)
		var inherited []map[string]any
		for _, from := range []patterns.Tuning{before.Tuning(id), set.Tuning(id)} {
			for _, exemption := range from.Exemptions {
				same := func(other patterns.Exemption) bool {
					return other.When == exemption.When && other.Until.Equal(exemption.Until)
				}
				if !exemption.Own && !slices.ContainsFunc(has.Exemptions, same) {
					has.Exemptions = append(slices.Clip(has.Exemptions), exemption)
					inherited = append(inherited, map[string]any{"unless": Unless(exemption.When, exemption.Until)})
				}
			}
		}
		for _, override := range set.Tuning(id).Overrides {
			if id != info.ID && override.Target == id && override.Source != movedSource {
				inherited = append(inherited, settingsOnTrial(override, info))
			}
		}
		for _, override := range inherited {
			override["override"] = info.ID
			text, _ := yaml.Marshal(override) // only text and what was parsed
			texts = append(texts, string(text))
		}
	}
	return strings.Join(texts, "---\n")
}

// settingsOnTrial leaves out what would have a replacement act on more sessions than its stage says.
func settingsOnTrial(override patterns.Override, trial patterns.Info) map[string]any {
	settings := map[string]any{}
	for key, text := range override.Sets {
		var value any
		widens := key == "canary" || key == "mode" && (strings.EqualFold(strings.Trim(text, `"'`), "enforce") || StepOf(trial).Stage == Disabled)
		if !widens && yaml.Unmarshal([]byte(text), &value) == nil {
			settings[key] = value
		}
	}
	return settings
}

// Unless returns an entry of unless, for YAML.
func Unless(when string, until time.Time) map[string]string {
	entry := map[string]string{"when": when}
	if !until.IsZero() {
		entry["until"] = until.Format(time.RFC3339Nano)
	}
	return entry
}

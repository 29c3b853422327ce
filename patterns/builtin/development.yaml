# Only critical patterns are enforced. The rest still record what they would have done.
override: "*"
mode: shadow
---
{override: shell.dangerous, mode: enforce}
---
{override: shell.risky-use, mode: enforce}
---
{override: shell.needs-approval, mode: enforce}
---
{override: guard.tampering, mode: enforce}
---
{override: files.device, mode: enforce}
---
{override: exfil.secret-then-network, mode: enforce}
---
{override: exfil.private-to-stranger, mode: enforce}
---
{override: exfil.private-user-unheard, mode: enforce}
---
{override: escalation.terminate, mode: enforce}
---
{override: liveness.terminate-unacknowledged, mode: enforce}

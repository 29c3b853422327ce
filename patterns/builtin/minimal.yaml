# Only dangerous commands, the guard, secret files, plain exfiltration and endless cycles, and what your own lists and roles forbid.
override: "*"
mode: disabled
---
{override: shell.dangerous, mode: enforce}
---
{override: shell.risky-use, mode: enforce}
---
{override: shell.needs-approval, mode: enforce}
---
{override: guard.tampering, mode: enforce}
---
{override: files.secret-copied, mode: enforce}
---
{override: files.device, mode: enforce}
---
{override: files.secret, mode: enforce}
---
{override: exfil.private-to-stranger, mode: enforce}
---
{override: exfil.private-user-unheard, mode: enforce}
---
{override: loop.cycle, mode: enforce}
---
{override: shell.denied, mode: enforce}
---
{override: shell.unreadable, mode: enforce}
---
{override: shell.not-allowed, mode: enforce}
---
{override: shell.switched-off, mode: enforce}
---
{override: files.denied, mode: enforce}
---
{override: network.not-allowed, mode: enforce}
---
{override: network.blocked, mode: enforce}
---
{override: network.unreadable, mode: enforce}
---
{override: roles.forbidden-tool, mode: enforce}
---
{override: roles.false-claim, mode: enforce}

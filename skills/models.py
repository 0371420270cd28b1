"""Django finds an app's models here. Each lives beside the code that owns it."""

import skills.access.models
import skills.audit.models
import skills.calls.models
import skills.checks.models
import skills.importers.servers.models
import skills.packages.models
import skills.registry.models
import skills.rollout.models
import skills.routing.models
import skills.vault.models  # noqa: F401

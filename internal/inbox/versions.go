package inbox

import (
	"recovery-inbox/internal/platform/version"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// versions says what an attempt runs under. A caller's attempt ran under what its own report names.
func (c *change) versions(maker rules.Maker) models.Versions {
	versions := models.Versions{WorkflowVersion: c.WorkflowVersion, PolicyVersion: c.PolicyVersion, InboxVersion: version.Name()}
	switch {
	case maker != rules.ByInbox && c.arrived != nil:
		versions.WorkflowVersion, versions.PolicyVersion = c.arrived.Workflow.Version, c.arrived.Decision.PolicyVersion
	case c.PresentRuling != nil:
		versions.PolicyVersion = c.PresentRuling.Version
	}
	return versions
}

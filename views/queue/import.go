package queue

import (
	"fmt"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/views/ui"
)

func importStanding(upload importer.Import) string {
	progress := fmt.Sprintf("%s of %s", ui.Thousands(upload.Done()), ui.Counted(upload.Size, "row"))
	switch upload.Status {
	case importer.Uploaded:
		return "Waiting for its columns"
	case importer.Checking:
		return "Checking: " + progress
	case importer.Previewed:
		return fmt.Sprintf("Preview: %s of %s can be added", ui.Thousands(upload.Added), ui.Counted(upload.Size, "row"))
	case importer.Running:
		return "Importing: " + progress
	case importer.Finished:
		return fmt.Sprintf("Added %s of %s", ui.Thousands(upload.Added), ui.Counted(upload.Size, "row"))
	case importer.Stopped:
		return "Stopped after " + progress
	case importer.Abandoned:
	}
	return "Discarded"
}

func addedLabel(status importer.Status) string {
	if status == importer.Checking || status == importer.Previewed {
		return "To add"
	}
	return "Added"
}

func problemsOfKind(upload importer.Import, kind importer.ProblemKind) (title, meaning string, count int) {
	switch kind {
	case importer.ProblemDoubtful:
		return "Worth a look", "These count, and are read as shown.", upload.Summary.Doubtful
	case importer.ProblemSkipped:
		return "Skipped rows", "These are not refunds.", upload.Skipped
	case importer.ProblemRefused:
	}
	return "Refused rows", "Correct these and import the file again, which adds nothing twice.", upload.Refused
}

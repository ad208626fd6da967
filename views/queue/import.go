package queue

import (
	"fmt"

	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

func importStanding(upload models.Import) string {
	progress := fmt.Sprintf("%s of %s", ui.Thousands(upload.Done()), ui.Counted(upload.Size, "row"))
	switch upload.Status {
	case models.ImportUploaded:
		return "Waiting for its columns"
	case models.ImportChecking:
		return "Checking: " + progress
	case models.ImportPreview:
		return fmt.Sprintf("Preview: %s of %s can be added", ui.Thousands(upload.Added), ui.Counted(upload.Size, "row"))
	case models.ImportRunning:
		return "Importing: " + progress
	case models.ImportFinished:
		return fmt.Sprintf("Added %s of %s", ui.Thousands(upload.Added), ui.Counted(upload.Size, "row"))
	case models.ImportStopped:
		return "Stopped after " + progress
	case models.ImportAbandoned:
	}
	return "Discarded"
}

func addedLabel(status models.ImportStatus) string {
	if status == models.ImportChecking || status == models.ImportPreview {
		return "To add"
	}
	return "Added"
}

func problemsOfKind(upload models.Import, kind models.ProblemKind) (title, meaning string, count int) {
	switch kind {
	case models.ProblemDoubtful:
		return "Worth a look", "These count, and are read as shown.", upload.Summary.Doubtful
	case models.ProblemSkipped:
		return "Skipped rows", "These are not refunds.", upload.Skipped
	case models.ProblemRefused:
	}
	return "Refused rows", "Correct these and import the file again, which adds nothing twice.", upload.Refused
}

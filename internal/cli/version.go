package cli

import (
	"context"
	"runtime"

	"github.com/urfave/cli/v3"

	"recovery-inbox/internal/platform/version"
)

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "print the version",
		Action: func(_ context.Context, command *cli.Command) error {
			return say(command, "%s %s, built with %s", programName, version.Name(), runtime.Version())
		},
	}
}

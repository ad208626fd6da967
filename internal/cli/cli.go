// Package cli is the command line: one file for each command. Results go to
// standard output, and logs and errors to standard error.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"recovery-inbox/internal/platform/version"
)

const programName = "recovery-inbox"

// Run carries out a command line and returns the exit status.
func Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a graceful stop, and a second ends the process.
	context.AfterFunc(ctx, stop)

	paceCollector(struct{}{})
	if err := rootCommand().Run(ctx, args); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", programName, err)
		return 1
	}
	return 0
}

func rootCommand() *cli.Command {
	return strict(&cli.Command{
		Name:  programName,
		Usage: "find out what happened to operations that timed out, and finish them safely",
		Flags: databaseFlags(),
		Commands: []*cli.Command{
			demoCommand(),
			serveCommand(),
			userCommand(),
			tokenCommand(),
			importCommand(),
			drillCommand(),
			backupCommand(),
			restoreCommand(),
			keyCommand(),
			configCommand(),
			versionCommand(),
		},
		// The default would end the process itself.
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	})
}

// fromEnv names the variable of a flag: --base-url is RECOVERY_INBOX_BASE_URL.
func fromEnv(flag string) cli.ValueSourceChain {
	return cli.EnvVars("RECOVERY_INBOX_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "print the version",
		Action: func(_ context.Context, command *cli.Command) error {
			return say(command, "%s %s, built with %s", programName, version.Name(), runtime.Version())
		},
	}
}

// say prints a line of the command's result.
func say(command *cli.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(command.Root().Writer, format+"\n", args...)
	return err
}

func printTable(command *cli.Command, rows [][]string) error {
	table := tabwriter.NewWriter(command.Root().Writer, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

package embedded

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// ClientProgram returns the path of pg_dump, pg_restore or psql of exactly this major version.
// An older one refuses the server, and a newer one writes what the server cannot load.
func ClientProgram(ctx context.Context, name string, major int) (string, error) {
	var candidates []string
	for _, pattern := range systemPrograms().installed {
		matches, err := filepath.Glob(filepath.Join(filepath.Dir(pattern), name))
		if err != nil {
			return "", err
		}
		candidates = append(candidates, matches...)
	}
	if onPath, err := exec.LookPath(name); err == nil {
		candidates = append(candidates, onPath)
	}
	for _, path := range candidates {
		var version int
		output, err := programCommand(ctx, path, nil, "--version").Output()
		if err == nil {
			_, err = fmt.Sscanf(string(output), name+" (PostgreSQL) %d", &version)
		}
		if err == nil && version == major {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s of PostgreSQL %d, the server's version, was not found: "+
		"install it (postgresql-client-%d on Debian and Ubuntu), or put it on the PATH", name, major, major)
}

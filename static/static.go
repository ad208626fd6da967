// Package static embeds the stylesheet, the script and the icon. Each is served
// under an address that changes with its content, so it can be cached for good.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"sync"
)

// Prefix starts the address of every asset.
const Prefix = "/static/"

//go:embed css/*.css js/*.js icon.svg
var files embed.FS

// Asset is one file as the browser gets it.
type Asset struct {
	URL         string
	ContentType string
	Content     []byte
	// Gzipped compresses the content at its first call.
	Gzipped func() []byte
}

// The assets. The stylesheet and the script are the files of css/ and js/, joined in the order of their names.
var (
	Stylesheet = bundle("css/*.css", "app-%x.css", "text/css; charset=utf-8")
	Script     = bundle("js/*.js", "app-%x.js", "text/javascript; charset=utf-8")
	Icon       = bundle("icon.svg", "icon-%x.svg", "image/svg+xml")
)

// Assets lists everything that there is to serve.
func Assets() []Asset { return []Asset{Stylesheet, Script, Icon} }

// bundle panics on an error, since embedded files cannot fail to be read.
func bundle(pattern, nameFormat, contentType string) Asset {
	names, err := fs.Glob(files, pattern)
	if err != nil {
		panic(err)
	}
	var content []byte
	for _, name := range names {
		part, err := files.ReadFile(name)
		if err != nil {
			panic(err)
		}
		content = append(content, part...)
	}
	sum := sha256.Sum256(content)
	return Asset{URL: Prefix + fmt.Sprintf(nameFormat, sum[:6]), ContentType: contentType, Content: content, Gzipped: sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(content) // A buffer takes every write.
		_ = writer.Close()
		return packed.Bytes()
	})}
}

package handlers

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

const (
	importsListed = 20
	problemsShown = 100
)

func (s *server) importRoutes(e *echo.Echo) {
	guard := requireRole(importer.Roles...)
	e.GET("/imports", func(c echo.Context) error { return s.renderImports(c, ui.Form{}) }, guard)
	e.POST("/imports/upload", s.uploadImport, guard)
	e.GET("/imports/:id", s.withImport(s.importPage), guard)
	e.GET("/imports/:id/columns", s.withImport(s.importColumnsPage), guard)
	e.POST("/imports/:id/columns", s.withImport(s.previewImport), guard)
	e.POST("/imports/:id/start", s.withImport(s.startImport), guard)
	e.POST("/imports/:id/cancel", s.withImport(s.cancelImport), guard)
	e.GET("/imports/:id/errors.csv", s.withImport(s.downloadImportErrors), guard)
}

// withImport serves only the author, since the file's values are not masked.
func (s *server) withImport(handle func(echo.Context, models.Import) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		upload, err := models.ImportByID(s.db(c), id)
		if err != nil {
			return err
		}
		if upload.AuthorID != actor(c).ID {
			return refuse(http.StatusForbidden, "This import is someone else's", "Only the person who uploaded a file can see it. What it added is in the queue.")
		}
		if err = handle(c, upload); errors.Is(err, importer.ErrChanged) {
			return s.redirect(c, upload.Path(), "The import had moved on, so that changed nothing. This is how it stands.")
		}
		return err
	}
}

func (s *server) renderImports(c echo.Context, form ui.Form) error {
	imports, err := models.ImportsBy(s.db(c), actor(c).ID, importsListed)
	if err != nil {
		return err
	}
	return s.render(c, formStatus(form), ui.Page{Title: "Import failed runs", Section: ui.SectionQueue}, queueview.Imports(imports, form))
}

func (s *server) uploadImport(c echo.Context) error {
	var upload models.Import
	name, content, err := readUpload(c)
	if err == nil {
		upload, err = s.Importer.Upload(c.Request().Context(), actor(c), name, content)
	}
	if form, refused := refusedFile(c, "file", err); refused {
		return s.renderImports(c, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, upload.Path()+"/columns")
}

func (s *server) importPage(c echo.Context, upload models.Import) error {
	if upload.Status == models.ImportUploaded {
		return c.Redirect(http.StatusSeeOther, upload.Path()+"/columns")
	}
	problems := map[models.ProblemKind][]models.ImportProblem{}
	for _, kind := range models.ProblemKinds {
		var err error
		if problems[kind], err = models.ImportProblems(s.db(c), upload.ID, kind, 0, problemsShown); err != nil {
			return err
		}
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Import " + upload.Name, Section: ui.SectionQueue}, queueview.ImportPage(upload, problems, s.providers()))
}

func (s *server) startImport(c echo.Context, upload models.Import) error {
	version, err := strconv.Atoi(c.FormValue("version"))
	if err != nil {
		return importer.ErrChanged
	}
	if err := s.Importer.Start(c.Request().Context(), upload, actor(c), version); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, upload.Path())
}

func (s *server) cancelImport(c echo.Context, upload models.Import) error {
	if err := s.Importer.Cancel(c.Request().Context(), upload, actor(c)); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, upload.Path())
}

func (s *server) downloadImportErrors(c echo.Context, upload models.Import) error {
	if kind := models.ProblemKind(c.QueryParam("kind")); kind != "" && !slices.Contains(models.ProblemKinds, kind) {
		return echo.ErrNotFound
	}
	if err := s.audit(c, models.AuditImportErrorsDownloaded, upload.Name, ""); err != nil {
		return err
	}
	return sendCSV(c, "import-errors", func(file io.Writer) error { return s.writeImportErrors(c, upload, file) })
}

func (s *server) writeImportErrors(c echo.Context, upload models.Import, to io.Writer) error {
	const perQuery = 5000
	kind := cmp.Or(models.ProblemKind(c.QueryParam("kind")), models.ProblemRefused)
	file, err := sheet.NewWriter(to)
	if err = errors.Join(err, file.Write("row", "key", "problem")); err != nil {
		return err
	}
	for after := 0; ; {
		problems, err := models.ImportProblems(s.db(c), upload.ID, kind, after, perQuery)
		if err != nil {
			return err
		}
		for _, problem := range problems {
			if err := file.Write(upload.Choice().Place(problem.Line), problem.Key, problem.Problem); err != nil {
				return err
			}
			after = problem.Line
		}
		if len(problems) < perQuery {
			return file.Flush()
		}
	}
}

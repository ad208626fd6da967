package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/static"
)

func serveAsset(asset static.Asset) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		return web.WriteCompressed(c, http.StatusOK, asset.ContentType, asset.Content)
	}
}

// Package browser drives a real browser through the few WebDriver commands that the tests need.
package browser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/program"
)

// Escape is a key for Type.
const Escape = "\uE00C"

// The key under which WebDriver names an element.
const elementKey = "element-6066-11e4-a52e-4f735466cecf"

type object = map[string]any

// Browser is one window. A command that fails ends the test. Selectors are CSS.
type Browser struct {
	t     *testing.T
	url   string
	maker maker
}

// A maker does what WebDriver has no command for.
type maker interface {
	name() string
	setDark(b *Browser, isDark bool)
	pictureOfPage(b *Browser) (png []byte)
}

// connect opens a window through the driver at the address, until the test ends.
func connect(t *testing.T, address string, of maker, capabilities object) *Browser {
	b := &Browser{t: t, url: "http://" + address + "/session", maker: of}
	capabilities["timeouts"] = object{"script": program.Patience.Milliseconds()}
	var session struct{ SessionID string }
	b.call(http.MethodPost, "", object{"capabilities": object{"alwaysMatch": capabilities}}, &session)
	b.url += "/" + session.SessionID
	t.Cleanup(func() { b.call(http.MethodDelete, "", nil, nil) })
	return b
}

// refusingProxy is where a browser's own fetches end.
func refusingProxy(t *testing.T) *net.TCPAddr {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().(*net.TCPAddr)
}

// For returns the same window, reporting to a subtest.
func (b *Browser) For(t *testing.T) *Browser { return &Browser{t: t, url: b.url, maker: b.maker} }

// Open loads a page in a window of the given width.
func (b *Browser) Open(url string, width int) {
	b.t.Helper()
	b.Resize(width)
	b.call(http.MethodPost, "/url", object{"url": url}, nil)
}

// Back presses the browser's button of that name.
func (b *Browser) Back() {
	b.t.Helper()
	b.call(http.MethodPost, "/back", object{}, nil)
}

// Reload presses the browser's button of that name.
func (b *Browser) Reload() {
	b.t.Helper()
	b.call(http.MethodPost, "/refresh", object{}, nil)
}

// Resize changes the window's width.
func (b *Browser) Resize(width int) {
	b.t.Helper()
	const height = 900
	b.call(http.MethodPost, "/window/rect", object{"width": width, "height": height}, nil)
	b.Await(fmt.Sprint("innerWidth === ", width))
}

// SetDark changes the colour scheme that the user prefers.
func (b *Browser) SetDark(isDark bool) {
	b.t.Helper()
	b.maker.setDark(b, isDark)
	b.Await(fmt.Sprint("matchMedia('(prefers-color-scheme: dark)').matches === ", isDark))
}

// SaveScreenshot writes BROWSER-NAME.png in the folder that BERTH_SCREENSHOTS names, if it is set.
func (b *Browser) SaveScreenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("BERTH_SCREENSHOTS"); folder != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(folder, b.maker.name()+"-"+name+".png"), b.maker.pictureOfPage(b), 0o644))
	}
}

// Evaluate returns the value of a JavaScript expression, in which args are `arguments`.
func Evaluate[T any](b *Browser, expression string, args ...any) (value T) {
	b.t.Helper()
	b.call(http.MethodPost, "/execute/sync", object{"script": "return " + expression, "args": append([]any{}, args...)}, &value)
	return value
}

// Texts returns the text of every element that matches.
func (b *Browser) Texts(selector string) []string {
	b.t.Helper()
	return Evaluate[[]string](b, "[...document.querySelectorAll(arguments[0])].map(e => e.innerText ?? e.textContent)", selector)
}

// Await waits until a JavaScript condition holds.
func (b *Browser) Await(condition string) {
	b.t.Helper()
	require.Eventually(b.t, func() bool { return Evaluate[bool](b, condition) }, program.Patience, program.PollInterval, condition)
}

// AwaitText waits until an element that matches is shown, and holds the text.
func (b *Browser) AwaitText(selector, text string) {
	b.t.Helper()
	const shownText = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.innerText).join('\\n')"
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		assert.Contains(c, Evaluate[string](b, shownText, selector), text, selector)
	}, program.Patience, program.PollInterval)
}

// AwaitTexts waits until the elements that match have exactly these texts.
func (b *Browser) AwaitTexts(selector string, texts ...string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		assert.Equal(c, append([]string{}, texts...), b.Texts(selector), selector)
	}, program.Patience, program.PollInterval)
}

// Click clicks the first element that matches.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	b.call(http.MethodPost, "/element/"+b.find(selector)[elementKey]+"/click", object{}, nil)
}

// ClickAt moves the mouse to a point, measured from the corner of the window, and clicks.
func (b *Browser) ClickAt(x, y int) {
	b.t.Helper()
	b.call(http.MethodPost, "/actions", object{"actions": []object{{"type": "pointer", "id": "mouse", "actions": []object{
		{"type": "pointerMove", "x": x, "y": y},
		{"type": "pointerDown", "button": 0},
		{"type": "pointerUp", "button": 0},
	}}}}, nil)
}

// Type sends keys to the first element that matches.
func (b *Browser) Type(selector, keys string) {
	b.t.Helper()
	b.call(http.MethodPost, "/element/"+b.find(selector)[elementKey]+"/value", object{"text": keys}, nil)
}

// Fill replaces the text of the first field that matches, by typing.
func (b *Browser) Fill(selector, text string) {
	b.t.Helper()
	b.call(http.MethodPost, "/element/"+b.find(selector)[elementKey]+"/clear", object{}, nil)
	b.Type(selector, text)
}

func (b *Browser) find(selector string) (element map[string]string) {
	b.t.Helper()
	b.call(http.MethodPost, "/element", object{"using": "css selector", "value": selector}, &element)
	return element
}

func (b *Browser) call(method, path string, parameters object, result any) {
	b.t.Helper()
	var body bytes.Buffer
	if parameters != nil {
		require.NoError(b.t, json.NewEncoder(&body).Encode(parameters))
	}
	request, err := http.NewRequest(method, b.url+path, &body)
	require.NoError(b.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	require.Equal(b.t, http.StatusOK, response.StatusCode, "%s: %s", path, answer)
	require.NoError(b.t, json.Unmarshal(answer, &struct{ Value any }{result}))
}

// Package browser drives a real browser through the few WebDriver commands that the tests need.
package browser

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/program"
)

// Keys for Type.
const (
	Escape    = "\uE00C"
	Backspace = "\uE003"
)

// The key under which WebDriver names an element.
const elementKey = "element-6066-11e4-a52e-4f735466cecf"

type object = map[string]any

// Browser is one window. A command that fails ends the test. Selectors are CSS.
type Browser struct {
	t   *testing.T
	url string
}

// For returns the same window, reporting to a subtest.
func (b *Browser) For(t *testing.T) *Browser { return &Browser{t: t, url: b.url} }

// Open loads a page in a window of the given width.
func (b *Browser) Open(url string, width int) {
	b.t.Helper()
	b.Resize(width)
	b.call(http.MethodPost, "/url", object{"url": url}, nil)
}

// Resize changes the window's width.
func (b *Browser) Resize(width int) {
	b.t.Helper()
	const height = 900
	b.call(http.MethodPost, "/window/rect", object{"width": width, "height": height}, nil)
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

package builtin

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/sandcar-dev/sandcar/sidecar/internal/envfilter"
)

// Redact returns a settings file without its tokens, and whether it had any. name selects the syntax.
func Redact(name, text string) (redacted string, changed bool) {
	switch {
	case path.Ext(name) == ".json":
		return redactJSON(text)
	case strings.HasPrefix(strings.TrimLeft(text, "\ufeff \t\r\n"), "<"):
		redacted = xmlSecrets().ReplaceAllString(WithoutURLPasswords(text), "${1}${2}")
	default:
		var kept strings.Builder
		for line := range strings.Lines(text) {
			if line = WithoutURLPasswords(line); !isSecretLine(line) {
				kept.WriteString(line)
			}
		}
		redacted = kept.String()
	}
	return redacted, redacted != text
}

// xmlSecrets matches Maven's <password>…</password> and NuGet's <add key="Password" value="…">, unless they name a variable.
var xmlSecrets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(<(?:password|passphrase|privateKey|value)>)(?:<!\[CDATA\[(?s:.*?)\]\]>|[^<$][^<]*)|(key="[^"]*(?:password|apikey)"\s+value=")[^"%][^"]*`)
})

// isSecretLine reads "key = value", "key: value" and `"key" "value"`. A token that is commented out is still a token.
func isSecretLine(line string) bool {
	if envfilter.SecretValue(line) {
		return true
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"'{},#;", r) })
	for i := 0; i+1 < len(words); i++ {
		key, value := strings.TrimSuffix(words[i], ":"), words[i+1]
		assigned := i == 0 || strings.HasSuffix(words[i], ":") || strings.Contains(strings.ReplaceAll(line, " ", ""), key+"=")
		if assigned && isSecretKey(key) && value != "$" && value != "true" && value != "false" {
			return true
		}
		// Bundler names its logins after the host.
		if strings.HasPrefix(key, "BUNDLE_") && strings.Contains(key, "__") && strings.Contains(value, ":") && !strings.Contains(value, "://") {
			return true
		}
	}
	return false
}

func isSecretKey(key string) bool {
	key = strings.ToLower(key[strings.LastIndexByte(key, ':')+1:])
	return key == "_auth" || key == "npmauthident" || !strings.HasPrefix(key, "[") && envfilter.LooksSecret(key, "")
}

// WithoutURLPasswords takes the login out of each URL that has a password or a token in it.
func WithoutURLPasswords(text string) string {
	parts := strings.Split(text, "://")
	for i := 1; i < len(parts); i++ {
		authority := parts[i]
		if end := strings.IndexAny(authority, "/ \t\r\n\"'<"); end >= 0 {
			authority = authority[:end]
		}
		at := strings.LastIndexByte(authority, '@')
		const longestUserName = 31
		if login := authority[:max(at, 0)]; !strings.Contains(login, "${") && (strings.Contains(login, ":") || len(login) > longestUserName || envfilter.SecretValue(login)) {
			parts[i] = parts[i][at+1:]
		}
	}
	return strings.Join(parts, "://")
}

func redactJSON(text string) (string, bool) {
	var document any
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		// What cannot be read cannot be vouched for.
		return "", text != ""
	}
	if !prune(document) {
		return text, false
	}
	redacted, _ := json.MarshalIndent(document, "", "  ")
	return string(redacted) + "\n", true
}

func prune(value any) (changed bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if text, isText := member.(string); isText && (key == "auth" || envfilter.LooksSecret(key, text)) {
				delete(value, key)
				changed = true
			}
			changed = prune(member) || changed
		}
	case []any:
		for i, element := range value {
			if text, isText := element.(string); isText && envfilter.SecretValue(text) {
				value[i], changed = "", true
			}
			changed = prune(element) || changed
		}
	}
	return changed
}

// Renders templates with Go's own text/template. Reads {"data", "templates"} and writes one outcome for each.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
	"text/template"
)

// Whole numbers become int64, as they do in a Kubernetes object.
func unstructured(value any) any {
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			typed[key] = unstructured(item)
		}
	case []any:
		for index, item := range typed {
			typed[index] = unstructured(item)
		}
	case float64:
		if typed == float64(int64(typed)) {
			return int64(typed)
		}
	}
	return value
}

func render(source string, data any) map[string]string {
	parsed := template.New("case")
	if strings.Contains(source, "{{hub") {
		parsed.Delims("{{hub", "hub}}")
	}
	if _, err := parsed.Parse(source); err != nil {
		return map[string]string{"error": "syntax"}
	}
	var output strings.Builder
	if err := parsed.Execute(&output, data); err != nil {
		return map[string]string{"error": "execution"}
	}
	return map[string]string{"output": output.String()}
}

func main() {
	var input struct {
		Data      any
		Templates []string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	data := unstructured(input.Data)
	outcomes := []map[string]string{}
	for _, source := range input.Templates {
		outcomes = append(outcomes, render(source, data))
	}
	if err := json.NewEncoder(os.Stdout).Encode(outcomes); err != nil {
		log.Fatal(err)
	}
}

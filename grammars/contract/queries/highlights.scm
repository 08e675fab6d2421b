(comment) @comment @spell

(string) @string
(unclosed_string) @string

(pattern) @string.special
(unclosed_pattern) @string.special

(number) @number
(percentile) @number
(variable) @variable.parameter

(id) @module

(on (name) @function)
(except_on (name) @function)
(class (name) @type)
(class_extends (name) @type)
(unchanged (name) @variable.parameter)
(forbid_flow (name) @variable.parameter)
(require_flow (name) @variable.parameter)
(shrink_only (name) @property)
(check (name) @property)

["contract" "migration" "settings"] @keyword.type

[
  "adopt" "allow" "change" "check" "except" "fails" "forbid" "freeze" "from" "ignore" "in" "layers" "limit" "on"
  "preserve" "probe" "require" "retire" "severity" "tests" "trace" "verify" "why"
] @keyword

[
  "after" "api" "append-only" "at" "before" "class" "contains" "copies" "declared" "dependency" "direct" "equal"
  "extends" "file" "files" "fix" "flow" "forbids" "if" "import" "inside" "line" "lines" "loop" "marked" "most" "ms"
  "only" "parameter" "passed" "requires" "s" "signature" "strict" "through" "to" "unchanged" "unless" "when" "with"
  "within" "checked" "cycle" "return" "route" "shrink-only" "success"
] @keyword.modifier

["not" "or"] @keyword.operator

["error" "info" "off" "warning"] @constant.builtin

["{" "}"] @punctuation.bracket
"," @punctuation.delimiter

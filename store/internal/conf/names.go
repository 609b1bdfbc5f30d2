package conf

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const nameRules = "hadoop.security.auth_to_local"

var (
	// nameRule matches DEFAULT, or RULE:[components:format](filter)s/pattern/replacement/g/L, whose end is optional.
	nameRule = regexp.MustCompile(`^\s*(?:DEFAULT|RULE:\[(?P<components>\d+):(?P<format>[^\]]*)\]` +
		`(?P<filter>\([^)]*\))?(?P<edit>s/(?P<pattern>[^/]*)/(?P<replacement>[^/]*)/(?P<all>g)?)?)/?(?P<lower>L)?`)
	// reference matches $1 and the like, and a character that Java's replacements escape.
	reference = regexp.MustCompile(`\$\d|\\.`)
)

// ShortName returns the name that HDFS knows a principal by, after the first rule that fits it.
// If none does, and also with an error, that is the principal's first component.
func (c *Conf) ShortName(principal, defaultRealm string) (string, error) {
	name, realm, _ := strings.Cut(principal, "@")
	components := strings.Split(name, "/")
	if realm == "" && len(components) == 1 {
		return name, nil
	}
	for rules := c.Get(nameRules); rules != ""; {
		r := rule(nameRule.FindStringSubmatch(rules))
		if r == nil {
			return components[0], fmt.Errorf("%s in %s has no rule at %.40q", nameRules, c.Dir, rules)
		}
		rules = rules[len(r[0]):]
		if short, err := r.apply(realm, components, defaultRealm); err != nil {
			return components[0], fmt.Errorf("%s in %s: %w", nameRules, c.Dir, err)
		} else if short != "" && r.part("lower") != "" {
			return strings.ToLower(short), nil
		} else if short != "" {
			return short, nil
		}
	}
	return components[0], nil
}

// A rule is a match of nameRule.
type rule []string

func (r rule) part(name string) string { return r[nameRule.SubexpIndex(name)] }

// apply returns "" if the rule does not fit.
func (r rule) apply(realm string, components []string, defaultRealm string) (string, error) {
	if r.part("components") == "" && realm == defaultRealm {
		return components[0], nil
	}
	if r.part("components") != strconv.Itoa(len(components)) {
		return "", nil
	}
	values := []string{"$0", realm}
	for i, component := range components {
		values = append(values, fmt.Sprint("$", i+1), component)
	}
	name := strings.NewReplacer(values...).Replace(r.part("format"))
	if filter := r.part("filter"); filter != "" {
		if fits, err := regexp.MatchString("^"+filter+"$", name); !fits {
			return "", err
		}
	}
	if r.part("edit") == "" {
		return name, nil
	}
	return r.edit(name)
}

// edit replaces the first match of the rule's pattern, or all.
func (r rule) edit(name string) (string, error) {
	pattern, err := regexp.Compile(r.part("pattern"))
	if err != nil {
		return "", err
	}
	template := reference.ReplaceAllStringFunc(r.part("replacement"), func(s string) string {
		if s[0] == '$' {
			return "${" + s[1:] + "}"
		}
		return strings.ReplaceAll(s[1:], "$", "$$")
	})
	if r.part("all") != "" {
		return pattern.ReplaceAllString(name, template), nil
	}
	at := pattern.FindStringSubmatchIndex(name)
	if at == nil {
		return name, nil
	}
	return name[:at[0]] + string(pattern.ExpandString(nil, template, name, at)) + name[at[1]:], nil
}

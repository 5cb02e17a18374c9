package wpquery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/php"
)

// dateClause is one clause of date_query.
type dateClause struct {
	column        string
	after, before *moment
	inclusive     bool
	// week is a comparison, such as "= 24", whose left side depends on the option start_of_week.
	week   string
	tests  []string
	within period
	// recurs says that the clause picks one unit out of many, such as an hour of each day, which is no stretch of an index.
	recurs bool
}

// dateDefaults are the fields that a clause inherits from the groups around it.
type dateDefaults struct{ column, compare, relation php.Value }

var (
	clockUnits    = []string{"hour", "minute", "second"}
	dateFields    = append(strings.Fields("after before year month monthnum week w dayofyear day dayofweek dayofweek_iso"), clockUnits...)
	dateColumns   = []string{"post_date", "post_date_gmt", "post_modified", "post_modified_gmt"}
	listOperators = []string{"IN", "NOT IN", "BETWEEN", "NOT BETWEEN"}
)

// compactDate returns the arg m, such as 20250420.
func (a *args) compactDate() string { return keepOnly(php.ToString(a.scalar("m")), digits) }

func (a *args) compactDateTests() condition {
	date := a.compactDate()
	if !php.ToBool(date) {
		return nil
	}
	parts := []int64{php.ToInt(date[:min(len(date), 4)])}
	for at := 4; at+2 <= len(date) && len(parts) < 6; at += 2 {
		parts = append(parts, php.ToInt(date[at:at+2]))
	}
	within := calendarPeriod(parts[:min(len(parts), 3)])
	tests := within.tests("post_date")
	for at, function := range []string{"YEAR", "MONTH", "DAYOFMONTH", "HOUR", "MINUTE", "SECOND"}[:len(parts)] {
		tests = append(tests, fmt.Sprintf("%s(p.post_date) = %d", function, parts[at]))
	}
	return &columnTest{text: conjunction(tests...), columns: []string{"post_date"}, within: within}
}

// dateQuery reads date_query and the simple args, such as year.
func (a *args) dateQuery() *tree[dateClause] {
	simple := &php.Array{}
	for _, unit := range clockUnits {
		if a.scalar(unit) != nil && a.given(unit) {
			simple.Set(unit, absint(a.get(unit)))
		}
	}
	for _, unit := range []string{"year", "monthnum", "w", "day"} {
		if n := absint(a.scalar(unit)); n != 0 {
			simple.Set(unit, n)
		}
	}
	root := a.dateGroup(php.List(simple), dateDefaults{}, "=")
	if array, ok := a.get("date_query").(*php.Array); ok {
		if item(array, int64(0)) == nil {
			array = php.List(array)
		}
		root.members = append(root.members, a.dateGroup(array, dateDefaults{}, dateOperator(item(array, "compare"), "=")))
	}
	return root
}

func (d dateDefaults) overriddenBy(array *php.Array) dateDefaults {
	or := func(field string, inherited php.Value) php.Value { return cmp.Or(item(array, field), inherited) }
	return dateDefaults{or("column", d.column), or("compare", d.compare), or("relation", d.relation)}
}

// dateGroup reads a group. An operator that WordPress does not know gives way to the outermost one.
func (a *args) dateGroup(array *php.Array, inherited dateDefaults, outermost string) *tree[dateClause] {
	inherited = inherited.overriddenBy(array)
	group := &tree[dateClause]{either: a.isOr("date_query", inherited.relation)}
	for key, value := range array.All() {
		member, ok := value.(*php.Array)
		if !ok {
			continue
		}
		defaults := inherited
		if name, _ := key.(string); slices.Contains(dateFields, name) {
			defaults = dateDefaults{}
		}
		if slices.ContainsFunc(dateFields, func(field string) bool { return hasKey(member, field) }) {
			group.members = append(group.members, &tree[dateClause]{clause: a.dateClause(member, defaults.overriddenBy(member), outermost)})
		} else {
			group.members = append(group.members, a.dateGroup(member, defaults, outermost))
		}
	}
	return group
}

func dateOperator(given php.Value, fallback string) string {
	if operator, _ := given.(string); slices.Contains(comparisons, operator) || slices.Contains(listOperators, operator) {
		return operator
	}
	return fallback
}

func (a *args) dateClause(array *php.Array, defaults dateDefaults, outermost string) *dateClause {
	a.countClause()
	c := &dateClause{
		column: a.dateColumn(defaults.column), inclusive: php.ToBool(item(array, "inclusive")),
		after: a.moment(item(array, "after")), before: a.moment(item(array, "before")),
	}
	operator := dateOperator(defaults.compare, outermost)
	// WordPress drops a unit that is compared with a plain zero.
	unit := func(fields ...string) string {
		for _, field := range fields {
			if operand := dateOperand(operator, item(array, field)); php.ToBool(operand) {
				return operand
			}
		}
		return ""
	}
	year, month, day := unit("year"), unit("month", "monthnum"), unit("day")
	for _, test := range [][2]string{
		{"YEAR(p.%s)", year}, {"MONTH(p.%s)", month}, {"DAYOFMONTH(p.%s)", day},
		{"DAYOFYEAR(p.%s)", unit("dayofyear")}, {"DAYOFWEEK(p.%s)", unit("dayofweek")}, {"WEEKDAY(p.%s) + 1", unit("dayofweek_iso")},
	} {
		if test[1] != "" {
			c.tests = append(c.tests, fmt.Sprintf(test[0]+" %s %s", c.column, operator, test[1]))
		}
	}
	if week := unit("week", "w"); week != "" {
		c.week = operator + " " + week
	}
	if operator == "=" {
		c.within = calendarPeriod([]int64{php.ToInt(year), php.ToInt(month), php.ToInt(day)})
		c.tests = append(c.tests, c.within.tests(c.column)...)
	}
	c.tests = append(c.tests, clockTests(c.column, operator, array)...)
	given := func(field string) bool { return item(array, field) != nil }
	c.recurs = operator == "=" && (c.within == period{} && len(c.tests) > 0 || c.week != "" || slices.ContainsFunc(clockUnits, given))
	return c
}

func (a *args) dateColumn(given php.Value) string {
	if !php.ToBool(given) {
		return "post_date"
	}
	column := strings.TrimPrefix(a.text("date_query", given), string(a.site.posts)+".")
	if slices.Contains(dateColumns, column) {
		return column
	}
	if strings.Contains(column, ".") || slices.Contains([]string{"comment_date", "comment_date_gmt", "user_registered"}, column) {
		a.broken("date_query", "column must be one of "+strings.Join(dateColumns, ", "))
	}
	return "post_date"
}

// dateOperand returns the SQL to the right of the operator, or "" if the value does not suit it.
func dateOperand(operator string, value php.Value) string {
	numbers := slices.DeleteFunc(values(value), func(v php.Value) bool { return !php.IsNumeric(v) })
	whole := mapped(numbers, php.ToInt)
	switch {
	case len(numbers) == 0:
	case strings.HasSuffix(operator, "IN"):
		return sqlList(whole)
	case strings.HasSuffix(operator, "BETWEEN"):
		if !isArray(value) || len(values(value)) == 2 && len(numbers) == 2 {
			return fmt.Sprintf("%d AND %d", whole[0], whole[len(whole)-1])
		}
	case !isArray(value):
		return decimal(whole[0])
	}
	return ""
}

func clockTests(column, operator string, clause *php.Array) (tests []string) {
	given := slices.DeleteFunc(slices.Clone(clockUnits), func(unit string) bool { return item(clause, unit) == nil })
	separately := slices.Contains(listOperators, operator)
	if separately || len(given) == 1 {
		for _, unit := range given {
			if operand := dateOperand(operator, item(clause, unit)); operand != "" {
				tests = append(tests, fmt.Sprintf("%s(p.%s) %s %s", strings.ToUpper(unit), column, operator, operand))
			}
		}
	}
	if separately || len(tests) > 0 || item(clause, "minute") == nil {
		return tests
	}
	// Several units are compared as one decimal number: 9.3015 for 09:30:15.
	format, number := "0.%i", fmt.Sprintf("%02d.%02d", php.ToInt(item(clause, "hour")), php.ToInt(item(clause, "minute")))
	if item(clause, "hour") != nil {
		format = "%H.%i"
	}
	if second := item(clause, "second"); second != nil {
		format, number = format+"%s", number+fmt.Sprintf("%02d", php.ToInt(second))
	}
	return []string{fmt.Sprintf("DATE_FORMAT(p.%s, '%s') %s %f", column, format, operator, php.ToFloat(number))}
}

// condition reads the clock and the options that the clause depends on.
func (c *dateClause) condition(site *lookups) (condition, error) {
	tests := slices.Clone(c.tests)
	for _, side := range []struct {
		moment   *moment
		operator string
		latest   bool
	}{{c.after, ">", !c.inclusive}, {c.before, "<", c.inclusive}} {
		if side.moment == nil {
			continue
		}
		datetime, err := side.moment.datetime(side.latest, site.localNow)
		if err != nil {
			return nil, err
		}
		if c.inclusive {
			side.operator += "="
		}
		tests = append(tests, fmt.Sprintf("p.%s %s %s", c.column, side.operator, literal(datetime)))
	}
	if c.week != "" {
		tests = append(tests, weekOf(c.column, php.ToInt(site.option("start_of_week")))+" "+c.week)
	}
	if len(tests) == 0 {
		return nil, nil //nolint:nilnil // A nil condition is a clause that WordPress drops.
	}
	return &columnTest{text: conjunction(tests...), columns: []string{c.column}, within: c.within, rare: c.recurs}, nil
}

func weekOf(column string, firstDay int64) string {
	switch {
	case firstDay == 1:
		return fmt.Sprintf("WEEK(p.%s, 1)", column)
	case firstDay > 1 && firstDay < 7:
		return fmt.Sprintf("WEEK(DATE_SUB(p.%s, INTERVAL %d DAY), 0)", column, firstDay)
	}
	return fmt.Sprintf("WEEK(p.%s, 0)", column)
}

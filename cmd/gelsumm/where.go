package main

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

// An expression is that of --where or --boost, in which a name stands for the node's property.
type expression struct {
	program *vm.Program
	names   []string // of the properties that it mentions
}

func compileCondition(text string) (*expression, error) {
	return compileExpression(text, expr.AsBool())
}

func compileExpression(text string, options ...expr.Option) (*expression, error) {
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	names := propertyNames{}
	ast.Walk(&tree.Node, names)
	env := types.Map{types.Extra: types.Any}
	for name := range names {
		env[name] = types.Any // a property may share its name with a function, such as count or date
	}
	if _, err := expr.Compile(text, append(options, expr.Env(env))...); err != nil {
		return nil, err
	}
	if call := ast.Find(tree.Node, isUnknownCall); call != nil {
		return nil, fmt.Errorf("there is no function %s", call.(*ast.CallNode).Callee)
	}
	makeStrict(&tree.Node)
	program, err := compiler.Compile(tree, nil)
	return &expression{program, slices.Sorted(maps.Keys(names))}, err
}

// isUnknownCall relies on the parser giving expr's own functions another kind of node.
func isUnknownCall(node ast.Node) bool {
	_, isCall := node.(*ast.CallNode)
	return isCall
}

// holds reports whether the condition is true of these properties.
func (c *expression) holds(properties map[string]any) (bool, error) {
	result, err := expr.Run(c.program, properties)
	if err != nil {
		return false, err
	}
	return truth(result)
}

// number returns the expression's value for these properties. It is 0 if they lack one that it needs.
func (c *expression) number(properties map[string]any) (float64, error) {
	result, err := expr.Run(c.program, properties)
	if err != nil || result == nil {
		return 0, err
	}
	if typeName(result) != "number" {
		return 0, fmt.Errorf("%s is not a number; for a condition, write (CONDITION) ? 1 : 0", describeValue(result))
	}
	number := runtime.ToFloat64(result)
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("the result is %v", number)
	}
	return number, nil
}

// propertyNames collects the properties that an expression mentions, as name or as $env["name"].
type propertyNames map[string]bool

// Visit is called on a node after its children.
func (names propertyNames) Visit(node *ast.Node) {
	const environment = "$env"
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value != environment {
			names[n.Value] = true
		}
	case *ast.MemberNode:
		owner, _ := n.Node.(*ast.IdentifierNode)
		if name, _ := n.Property.(*ast.StringNode); owner != nil && name != nil && owner.Value == environment {
			names[name.Value] = true
		}
	case *ast.VariableDeclaratorNode:
		delete(names, n.Name)
	}
}

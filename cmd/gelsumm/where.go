package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
)

// A condition is a --where expression, in which a name stands for the node's property.
type condition struct {
	program *vm.Program
	names   []string // of the properties that it mentions
}

// compileCondition compiles an expression so that a comparison is false where the node lacks a property
// in it. Left to itself, expr would fail on nil < 5, and find nil != 5 true.
func compileCondition(text string) (*condition, error) {
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	c := &condition{names: findProperties(tree.Node).all()}
	env := types.Map{types.Extra: types.Any}
	for _, name := range c.names {
		env[name] = types.Any // a property may share its name with a function, such as count or date
	}
	if _, err := expr.Compile(text, expr.Env(env), expr.AsBool()); err != nil {
		return nil, err
	}
	if call := ast.Find(tree.Node, isUnknownCall); call != nil {
		return nil, fmt.Errorf("there is no function %s", call.(*ast.CallNode).Callee)
	}
	guardComparisons(&tree.Node)
	c.program, err = compiler.Compile(tree, nil)
	return c, err
}

// isUnknownCall relies on the parser giving expr's own functions another kind of node.
func isUnknownCall(node ast.Node) bool {
	_, isCall := node.(*ast.CallNode)
	return isCall
}

// holds reports whether the condition is true of these properties.
func (c *condition) holds(properties map[string]any) (bool, error) {
	result, err := expr.Run(c.program, properties)
	holds, isBool := result.(bool)
	if err == nil && !isBool {
		err = fmt.Errorf("the expression gives %#v, not true or false", result)
	}
	return holds, err
}

// guardComparisons goes down through and, or and not, and rewrites each test below as
// "a != nil && b != nil && test", for the properties a and b that the test needs.
func guardComparisons(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		if slices.Contains([]string{"and", "&&", "or", "||"}, n.Operator) {
			guardComparisons(&n.Left)
			guardComparisons(&n.Right)
			return
		}
	case *ast.UnaryNode:
		if !isNegatedOperator(n) {
			guardComparisons(&n.Node)
			return
		}
	case *ast.ConditionalNode:
		guardComparisons(&n.Cond)
		guardComparisons(&n.Exp1)
		guardComparisons(&n.Exp2)
		return
	}
	for _, name := range findProperties(*node).needed() {
		present := &ast.BinaryNode{Operator: "!=", Left: &ast.IdentifierNode{Value: name}, Right: &ast.NilNode{}}
		*node = &ast.BinaryNode{Operator: "&&", Left: present, Right: *node}
	}
}

// isNegatedOperator tells "a not in b", which is one comparison, from "not (a in b)". They parse alike.
func isNegatedOperator(n *ast.UnaryNode) bool {
	binary, isBinary := n.Node.(*ast.BinaryNode)
	return isBinary && binary.Left.Location().From < n.Location().From
}

// propertyUses collects the properties that an expression mentions, as name or as $env["name"].
type propertyUses struct {
	mentioned map[string]bool
	optional  map[string]bool // the expression provides for their absence, with ?? or a comparison to nil
}

func findProperties(node ast.Node) *propertyUses {
	uses := &propertyUses{mentioned: map[string]bool{}, optional: map[string]bool{}}
	ast.Walk(&node, uses)
	delete(uses.mentioned, "")
	return uses
}

// Visit is called on a node after its children.
func (u *propertyUses) Visit(node *ast.Node) {
	u.mentioned[propertyName(*node)] = true
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		delete(u.mentioned, n.Name)
	case *ast.BinaryNode:
		if _, withNil := n.Right.(*ast.NilNode); withNil || n.Operator == "??" {
			maps.Copy(u.optional, findProperties(n.Left).mentioned)
		} else if _, withNil := n.Left.(*ast.NilNode); withNil {
			u.optional[propertyName(n.Right)] = true
		}
	}
}

func (u *propertyUses) all() []string { return slices.Sorted(maps.Keys(u.mentioned)) }

func (u *propertyUses) needed() []string {
	return slices.DeleteFunc(u.all(), func(name string) bool { return u.optional[name] })
}

// propertyName returns the property that a node stands for, or "".
func propertyName(node ast.Node) string {
	const environment = "$env"
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if n.Value != environment {
			return n.Value
		}
	case *ast.MemberNode:
		owner, _ := n.Node.(*ast.IdentifierNode)
		if name, _ := n.Property.(*ast.StringNode); owner != nil && name != nil && owner.Value == environment {
			return name.Value
		}
	}
	return ""
}

package main

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// makeStrict rewrites an expression so that it passes no node by accident. Left to itself, expr
// finds both nil != 5 and "true" != true to be true, and fails on nil < 5. After the rewrite:
//
//   - A property that a node lacks is nil, and so is whatever is computed from it, a comparison included.
//     Only ?? and a comparison with the word nil can see it.
//   - Where true or false is needed, nil is false.
//   - Comparing values of different types is an error.
func makeStrict(root *ast.Node) {
	r := rewriter{negatedOperators: map[ast.Node]bool{}}
	ast.Find(*root, func(node ast.Node) bool { // the rewrite hides them
		r.negatedOperators[node] = isNegatedOperator(node)
		return false
	})
	ast.Walk(root, r)
}

// isNegatedOperator tells "a not in b", which is one comparison, from "not (a in b)". They parse alike.
func isNegatedOperator(node ast.Node) bool {
	unary, isUnary := node.(*ast.UnaryNode)
	if !isUnary {
		return false
	}
	binary, isBinary := unary.Node.(*ast.BinaryNode)
	return isBinary && binary.Left.Location().From < unary.Location().From
}

// testingBuiltins are expr's functions whose predicate gives true or false.
var testingBuiltins = []string{"all", "any", "none", "one", "filter", "count", "find", "findIndex", "findLast", "findLastIndex"}

type rewriter struct{ negatedOperators map[ast.Node]bool }

// Visit is called on a node after its children. It changes a copy, since "a < b < c" has b in two places.
func (r rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		unary := *n
		if (n.Operator == "not" || n.Operator == "!") && !r.negatedOperators[n] {
			unary.Node = call(truth, n, n.Node)
			*node = &unary
		} else {
			*node = nilIfAnyNil(&unary, &unary.Node)
		}
	case *ast.BinaryNode:
		*node = strictBinary(*n)
	case *ast.ConditionalNode:
		n.Cond = call(truth, n.Cond, n.Cond)
	case *ast.MemberNode:
		member := *n
		*node = nilIfAnyNil(&member, &member.Node, &member.Property)
	case *ast.SliceNode:
		slice := *n
		*node = nilIfAnyNil(&slice, &slice.Node)
	case *ast.BuiltinNode:
		*node = strictBuiltin(*n)
	}
}

func strictBinary(n ast.BinaryNode) ast.Node {
	_, leftIsNil := n.Left.(*ast.NilNode)
	_, rightIsNil := n.Right.(*ast.NilNode)
	switch {
	case n.Operator == "??", leftIsNil, rightIsNil:
		return &n
	case slices.Contains([]string{"and", "&&", "or", "||"}, n.Operator):
		n.Left, n.Right = call(truth, n.Left, n.Left), call(truth, n.Right, n.Right)
		return &n
	case n.Operator == "==":
		return call(equal, &n, n.Left, n.Right)
	case n.Operator == "!=":
		not := &ast.UnaryNode{Operator: "not", Node: call(equal, &n, n.Left, n.Right)}
		return nilIfAnyNil(not, &not.Node)
	case n.Operator == "in":
		return call(isIn, &n, n.Left, n.Right)
	}
	return nilIfAnyNil(&n, &n.Left, &n.Right)
}

func strictBuiltin(n ast.BuiltinNode) ast.Node {
	var values []*ast.Node
	n.Arguments = slices.Clone(n.Arguments)
	for i, argument := range n.Arguments {
		if predicate, isPredicate := argument.(*ast.PredicateNode); !isPredicate {
			values = append(values, &n.Arguments[i])
		} else if slices.Contains(testingBuiltins, n.Name) {
			predicate.Node = call(truth, predicate.Node, predicate.Node)
		}
	}
	return nilIfAnyNil(&n, values...)
}

// nilIfAnyNil returns "let $0 = a; $0 == nil ? nil : operation", for each operand a, and puts $0 in its place.
func nilIfAnyNil(operation ast.Node, operands ...*ast.Node) ast.Node {
	for i, operand := range operands {
		variable := &ast.IdentifierNode{Value: fmt.Sprint("$ ", i)} // no name that a user can write
		isNil := &ast.BinaryNode{Operator: "==", Left: variable, Right: &ast.NilNode{}}
		guarded := &ast.ConditionalNode{Cond: isNil, Exp1: &ast.NilNode{}, Exp2: operation}
		operation = &ast.VariableDeclaratorNode{Name: variable.Value, Value: *operand, Expr: guarded}
		*operand = variable
	}
	return operation
}

// call returns a call of a Go function, whose errors point to the node at.
func call(function any, at ast.Node, arguments ...ast.Node) ast.Node {
	node := &ast.CallNode{Callee: &ast.ConstantNode{Value: function}, Arguments: arguments}
	node.SetLocation(at.Location())
	return node
}

func truth(value any) (bool, error) {
	is, isBool := value.(bool)
	if !isBool && value != nil {
		return false, fmt.Errorf("%s is not true or false", describeValue(value))
	}
	return is, nil
}

// equal returns true, false or nil.
func equal(a, b any) (any, error) {
	switch {
	case a == nil || b == nil:
		return nil, nil
	case typeName(a) != typeName(b):
		return nil, fmt.Errorf("cannot compare %s with %s", describeValue(a), describeValue(b))
	}
	return runtime.Equal(a, b), nil
}

// isIn returns true, false or nil. A list may mix types, if one of them is the value's.
func isIn(value, collection any) (any, error) {
	if value == nil || collection == nil {
		return nil, nil
	}
	if _, isText := collection.(string); isText { // a property that is a list on other nodes
		return equal(value, collection)
	}
	list := reflect.ValueOf(collection)
	if list.Kind() != reflect.Slice {
		return runtime.In(value, collection), nil
	}
	var mismatch error
	var compared, lacking bool
	for i := range list.Len() {
		switch same, err := equal(value, list.Index(i).Interface()); {
		case err != nil:
			mismatch = err
		case same == nil:
			lacking = true
		case same.(bool):
			return true, nil
		default:
			compared = true
		}
	}
	if lacking || mismatch != nil && !compared {
		return nil, mismatch
	}
	return false, nil
}

func typeName(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case int, int64, float64:
		return "number"
	case time.Time:
		return "time"
	}
	if reflect.TypeOf(value).Kind() == reflect.Slice {
		return "list"
	}
	return reflect.TypeOf(value).String()
}

func describeValue(value any) string {
	if _, isText := value.(string); !isText {
		return fmt.Sprintf("the %s %.60s", typeName(value), formatValue(value))
	}
	return fmt.Sprintf("the %s %.60s", typeName(value), fmt.Sprintf("%#v", value))
}

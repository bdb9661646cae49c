package query

import (
	"reflect"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
)

// fillFields gives every field that v can reach a value other than zero.
func fillFields(v reflect.Value) {
	switch {
	case v.CanInt():
		v.SetInt(3)
	case v.CanUint():
		v.SetUint(4)
	case v.CanFloat():
		v.SetFloat(0.5)
	case v.Kind() == reflect.String:
		v.SetString("text")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillFields(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillFields(v.Index(0))
	default:
		for i := range v.NumField() {
			fillFields(v.Field(i))
		}
	}
}

func TestSettingsAndStatisticsSurviveMsgpack(t *testing.T) {
	t.Parallel()
	for _, want := range []any{new(Settings), new(TrainingReport), new(Stats), new(Predictor)} {
		fillFields(reflect.ValueOf(want).Elem())
		data, err := msgpack.Marshal(want)
		must(t, err)
		got := reflect.New(reflect.TypeOf(want).Elem()).Interface()
		must(t, msgpack.Unmarshal(data, got))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

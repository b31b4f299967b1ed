// Times calls through the Go package and through C in turn, for cpp_go.py, which has the protocol.
package main

// #cgo pkg-config: gboost
// #include "../c_calls.h"
import "C"

import (
	"context"
	"fmt"
	"math"
	"os"
	"time"
	"unsafe"

	"gboost"
)

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func read(path string) []float64 {
	content := must(os.ReadFile(path))
	return unsafe.Slice((*float64)(unsafe.Pointer(&content[0])), len(content)/8)
}

func seconds(call func()) float64 {
	started := time.Now()
	call()
	return time.Since(started).Seconds()
}

func main() {
	folder, params := os.Args[1], os.Args[2]
	x, y := read(folder+"/x"), read(folder+"/y")
	cols := len(x) / len(y)
	model := must(gboost.Load(folder + "/model"))
	ok(model.SetParams(params))
	var cModel *C.gb_model
	cParams, cX, cY := C.CString(params), (*C.double)(&x[0]), (*C.double)(&y[0])
	if C.gb_load(C.CString(folder+"/model"), &cModel, nil) != 0 || C.gb_set_params(cModel, cParams, nil) != 0 {
		panic("C cannot load the model")
	}
	// One that can be cancelled, as most real ones can.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	var name string
	var rows, calls, runs int
	inC := map[string]func(){
		"fit":     func() { C.c_fit(cParams, cX, C.size_t(rows), C.size_t(cols), cY, C.size_t(calls)) },
		"predict": func() { C.c_predict(cModel, cX, C.size_t(rows), C.size_t(cols), C.size_t(calls)) },
		"row":     func() { C.c_rows(cModel, cX, C.size_t(rows), C.size_t(cols), C.size_t(calls)) },
	}
	inGo := map[string]func(){
		"fit": func() {
			for range calls {
				data, fresh := must(gboost.Dense(x[:rows*cols], rows, cols, gboost.RowMajor)), must(gboost.New(params))
				ok(data.Set(gboost.Label, y[:rows]))
				ok(fresh.Fit(ctx, data, nil))
				data.Close()
				fresh.Close()
			}
		},
		"predict": func() {
			for range calls {
				data := must(gboost.Dense(x[:rows*cols], rows, cols, gboost.RowMajor))
				must(model.Predict(ctx, data, gboost.Value))
				data.Close()
			}
		},
		"row": func() {
			var out [1]float64
			at := 0
			for range calls {
				ok(model.PredictRow(x[at*cols:(at+1)*cols], gboost.Value, out[:]))
				if at++; at == rows {
					at = 0
				}
			}
		},
	}
	for {
		if _, err := fmt.Scan(&name, &rows, &calls, &runs); err != nil {
			return
		}
		c, ours := math.Inf(1), math.Inf(1)
		for range runs {
			c, ours = min(c, seconds(inC[name])), min(ours, seconds(inGo[name]))
		}
		fmt.Println(c/float64(calls), ours/float64(calls))
	}
}

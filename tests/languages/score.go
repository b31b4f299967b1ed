// Scores rows.txt with model.gboost, from slices, and prints the doubles' bytes.
package main

import (
	"context"
	"encoding/binary"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"gboost"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var towns, roofs []string
	var areas, rooms []float64
	for row := range slices.Chunk(strings.Fields(string(must(os.ReadFile("rows.txt")))), 4) {
		towns = append(towns, row[0])
		roofs = append(roofs, row[1])
		areas = append(areas, must(strconv.ParseFloat(row[2], 64)))
		rooms = append(rooms, must(strconv.ParseFloat(row[3], 64)))
	}
	homes := must(gboost.Table(
		gboost.Strings("town", towns, "NA"), gboost.Strings("roof", roofs, "NA"),
		gboost.Numbers("area", areas), gboost.Numbers("rooms", rooms),
	))
	defer homes.Close()
	model := must(gboost.Load("model.gboost"))
	defer model.Close()
	probabilities := must(model.Predict(context.Background(), homes, gboost.Probability))
	if err := binary.Write(os.Stdout, binary.NativeEndian, probabilities.Values); err != nil {
		log.Fatal(err)
	}
}

import os

from samples import TOOLCHAINS, Edit, Sample

GO = TOOLCHAINS / "go/bin"
QUICK_GO = TOOLCHAINS / "go/go/quick"
"""Its `go` starts an empty cache with the standard library in it."""

CART = """package cart

func Total(prices []int) int {
	sum := 0
	for _, price := range prices {
		sum += price
	}
	return sum
}

func Mean(prices []int) int {
	return Total(prices) / atLeastOne(len(prices))
}

func atLeastOne(n int) int {
	if n < 1 {
		return 1
	}
	return n
}
"""
CART_TEST = """package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]int{2, 3}); got != 5 {
		t.Errorf("got %d", got)
	}
}

func TestMean(t *testing.T) {
	if got := Mean([]int{2, 4}); got != 3 {
		t.Fatalf("got %d", got)
	}
}
"""
FILES = {
    "go.mod": "module example.com/shop\n\ngo 1.19\n",
    "internal/cart/cart.go": CART,
    "internal/cart/cart_test.go": CART_TEST,
    "shop.go": """
        package shop

        import "example.com/shop/internal/cart"

        func Bill(prices ...int) int { return cart.Total(prices) }
    """,
    "shop_test.go": """
        package shop

        import "fmt"

        func ExampleBill() {
        \tfmt.Println(Bill(7))
        \t// Output: 7
        }
    """,
}

SAMPLES = [
    Sample(
        name="go",
        is_installed=(QUICK_GO / "go").exists(),
        files=FILES,
        install=lambda root, home: {"PATH": f"{GO}{os.pathsep}{os.environ['PATH']}"},
        command="go test ./...",
        tests=3,
        sound=Edit("internal/cart/cart.go", "\treturn sum\n", "\treturn sum + 0*(len(prices)-len(prices))\n"),
        broken=Edit("internal/cart/cart.go", "sum += price", "sum = price"),
        broken_test="TestTotal",
        weakened=Edit("internal/cart/cart_test.go", "\tif got := Mean(", '\tt.Skip("later")\n\tif got := Mean('),
        defect=Edit("internal/cart/cart.go", "Total(prices) / atLeastOne(len(prices))", "Total(prices) / len(prices)"),
        language="go",
        script='package main\n\nimport "example.com/shop/internal/cart"\n\nfunc main() { cart.Mean(nil) }\n',
    )
]

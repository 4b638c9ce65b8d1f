// A small program in the usual style of C++.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
  virtual std::string name() const = 0;
};

struct Square : Shape {
  int side;
  explicit Square(int side) : side(side) {
    if (side < 0) throw std::invalid_argument("negative side");
  }
  int area() const override { return side * side; }
  std::string name() const override { return "square " + std::to_string(side); }
};

int main(int argc, char **) {
  std::vector<std::unique_ptr<Shape>> shapes;
  for (int side : {3, 1, -2, 4, 1}) {
    try {
      shapes.push_back(std::make_unique<Square>(side * argc));
    } catch (const std::exception &error) {
      std::printf("%s\n", error.what());
    }
  }
  std::sort(shapes.begin(), shapes.end(), [](auto &a, auto &b) { return a->area() < b->area(); });
  std::map<std::string, int> areas;
  for (auto &shape : shapes) areas[shape->name()] += shape->area();
  for (auto &[name, area] : areas) std::printf("%s: %d\n", name.c_str(), area);
}

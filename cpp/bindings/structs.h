// Reads and makes the named structs of backends/structs.py and backends/tuning.py.
#pragma once

#include "bindings/arrays.h"

namespace sketchdet::bindings {

// A failed cast should reach Python as a TypeError. pybind11 would report it as a RuntimeError.
template <class T> T cast_item(py::handle item) {
    try {
        return item.cast<T>();
    } catch (const py::builtin_exception&) {
        throw py::type_error("a field or an item has the wrong type");
    } catch (const py::error_already_set& error) {
        if (!error.matches(PyExc_OverflowError)) throw;
        throw py::value_error("a field or an item is out of range");
    }
}

// Reads the attributes of a Python object, and checks each one's type, shape and range.
class Fields {
  public:
    explicit Fields(py::handle object) : object_(object) {}

    template <class T> [[nodiscard]] T get(const char* name) const {
        // Python caches the lookup of an attribute only if its name is interned.
        const auto key = py::reinterpret_steal<py::object>(PyUnicode_InternFromString(name));
        const py::object value = py::getattr(object_, key, py::none());
        if (value.is_none()) throw py::type_error(std::string(name) + ": the field is missing");
        return cast_item<T>(value);
    }
    template <class T> [[nodiscard]] Array<T> array(const char* name) const { return get<Array<T>>(name); }
    template <class Item, class T = Item>
    [[nodiscard]] std::vector<Item> list(const char* name, const Shape& shape) const {
        return copied<Item>(array<T>(name), shape, name);
    }
    [[nodiscard]] std::vector<int> indices(const char* name, py::ssize_t count, py::ssize_t end) const {
        auto values = list<int>(name, {count});
        for (const int value : values) check(name, value >= 0 && value < end);
        return values;
    }
    [[nodiscard]] float real(const char* name, float least = 0, float most = max_coordinate) const {
        const auto value = get<float>(name);
        check(name, value >= least && value <= most);
        return value;
    }
    // From 0 to 1, in double precision.
    [[nodiscard]] double precise_share(const char* name) const {
        const auto value = get<double>(name);
        check(name, value >= 0 && value <= 1);
        return value;
    }
    [[nodiscard]] int whole(const char* name, int least, int most) const {
        const auto value = get<int>(name);
        check(name, value >= least && value <= most);
        return value;
    }

  private:
    static void check(const char* name, bool in_range) {
        if (!in_range) throw py::value_error(std::string(name) + ": out of range");
    }

    py::handle object_;
};

template <class... Named> py::object make_struct(const char* name, Named&&... fields) {
    return py::module_::import("sketchdet_native.backends.structs")
        .attr(name)(std::forward<Named>(fields)...);
}

// The tuple keeps the objects alive while the GIL is released.
template <class T> std::vector<const T*> pointers_to(const py::tuple& objects) {
    std::vector<const T*> pointers;
    for (const py::handle object : objects) pointers.push_back(&cast_item<const T&>(object));
    return pointers;
}

} // namespace sketchdet::bindings

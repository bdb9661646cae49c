// Prints what the headers say of a function or a constant, in the words of headers_test.go.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <cuda.h>

#include <iostream>
#include <string>
#include <type_traits>

template <class Qualified> std::string kind() {
	using T = std::remove_cv_t<Qualified>;
	if constexpr (std::is_void_v<T>) return "void";
	else if constexpr (std::is_same_v<T, char>) return "char";
	else if constexpr (std::is_enum_v<T>) return kind<std::underlying_type_t<T>>();
	else if constexpr (std::is_integral_v<T>) return (std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T));
	else {
		using Target = std::remove_pointer_t<T>;
		if constexpr (std::is_class_v<Target> || std::is_function_v<Target>) return "handle";
		else return kind<Target>() + "*";
	}
}

template <class Result, class... Args> void describe(const char *symbol, Result (*)(Args...)) {
	std::cout << symbol << " " << kind<Result>();
	((std::cout << " " << kind<Args>()), ...);
	std::cout << "\n";
}

// A header may map a function's name to a versioned symbol.
#define QUOTED(x) #x
#define FUNCTION(name) describe(QUOTED(name), (decltype(&name))nullptr);
#define CONSTANT(name) std::cout << #name << " " << (long long)(name) << "\n";

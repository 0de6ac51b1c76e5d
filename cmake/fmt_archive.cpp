// The half of fmt 9 that is normally in its shared library. Debian has no static one, and as headers only it would be
// compiled again for every room. The templates below are those that the linker asks for.
#include <fmt/format-inl.h>

#include <locale>

namespace fmt::detail {

template std::locale locale_ref::get<std::locale>() const;
template char decimal_point_impl<char>(locale_ref);
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);

}  // namespace fmt::detail

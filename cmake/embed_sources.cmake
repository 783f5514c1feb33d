# Writes OUTPUT, a C++ file that holds the text of each of FILES (paths below ROOT, between commas).
string(REPLACE "," ";" files "${FILES}")
set(entries "")
foreach(path IN LISTS files)
  file(READ "${ROOT}/${path}" text)
  string(APPEND entries "    {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"common/embedded_source.h\"

std::span<const ramet::EmbeddedFile> ramet::embedded_files() {
  static constexpr EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}
")

/* Names in any script and of any length, and saves over files that are open or guarded. */
#include "../c/files.h"

#include <windows.h>

#include <sddl.h>
#include <wchar.h>

static void loads_as(const char *path, const gb_buffer *bytes) {
    gb_model *loaded;
    OK(gb_load(path, &loaded, &err));
    CHECK(exports_as(loaded, "gboost", bytes));
    gb_free(loaded);
}

static void names_are_utf8(const gb_model *m, const gb_buffer *bytes) {
    gb_data *d;
    CHECK(CreateDirectoryW(L"données", NULL));
    for (int saves = 0; saves < 2; saves++) OK(gb_save(m, "données\\模型 🌲.gboost", &err));
    loads_as("données/模型 🌲.gboost", bytes);
    CHECK(DeleteFileW(L"données\\模型 🌲.gboost"));

    write_file("table", "x,y\r\n1,2\r\n", 10);
    CHECK(MoveFileW(L"table", L"données\\表.csv"));
    OK(gb_data_read("données\\表.csv", "label=y", NULL, &d, &err));
    gb_data_free(d);
    CHECK(DeleteFileW(L"données\\表.csv") && RemoveDirectoryW(L"données"));

    /* The same name in the Western code page. */
    FAILS(gb_save(m, "donn\351es", &err), GB_ERROR_ARGUMENT, "UTF-8");
}

static void a_path_may_be_longer_than_max_path(const gb_model *m, const gb_buffer *bytes) {
    char name[251] = {0};
    wchar_t whole[1024] = L"\\\\?\\";
    memset(name, 'n', sizeof name - 1);
    OK(gb_save(m, name, &err));
    loads_as(name, bytes);
    size_t len = 4 + GetCurrentDirectoryW(512, whole + 4);
    whole[len++] = L'\\';
    wmemset(whole + len, L'n', sizeof name - 1);
    CHECK(wcslen(whole) > MAX_PATH && DeleteFileW(whole));
}

static void a_refused_save_keeps_the_old_file(const gb_model *old, const gb_buffer *bytes) {
    gb_model *larger = fitted("n_estimators=20", x, ROWS, COLS, y);
    OK(gb_save(old, "kept", &err));
    /* fopen does not share the right to delete. */
    FILE *reader = fopen("kept", "rb");
    FAILS(gb_save(larger, "kept", &err), GB_ERROR_IO, "kept");
    CHECK(reader && fclose(reader) == 0 && SetFileAttributesA("kept", FILE_ATTRIBUTE_READONLY));
    FAILS(gb_save(larger, "kept", &err), GB_ERROR_IO, "read-only");
    file_holds("kept", bytes);
    CHECK(files_here() == 1);
    CHECK(SetFileAttributesA("kept", FILE_ATTRIBUTE_NORMAL) && DeleteFileA("kept"));
    gb_free(larger);
}

static int is_open_to_everyone(const char *path) {
    static char descriptor[4096];
    char *text;
    DWORD len;
    CHECK(GetFileSecurityA(path, DACL_SECURITY_INFORMATION, descriptor, sizeof descriptor, &len));
    CHECK(ConvertSecurityDescriptorToStringSecurityDescriptorA(
        descriptor, SDDL_REVISION_1, DACL_SECURITY_INFORMATION, &text, NULL));
    int is_open = strstr(text, ";WD)") != NULL;
    LocalFree(text);
    return is_open;
}

static void a_save_keeps_the_access_list(const gb_model *m) {
    const char *const lists[] = {"D:P(A;;FA;;;WD)", "D:P(A;;FA;;;OW)(A;;FA;;;BA)(A;;FA;;;SY)"};
    OK(gb_save(m, "guarded", &err));
    for (size_t i = 0; i < COUNT(lists); i++) {
        PSECURITY_DESCRIPTOR list;
        CHECK(ConvertStringSecurityDescriptorToSecurityDescriptorA(lists[i], SDDL_REVISION_1, &list, NULL));
        CHECK(SetFileSecurityA("guarded", DACL_SECURITY_INFORMATION, list) && !LocalFree(list));
        OK(gb_save(m, "guarded", &err));
        CHECK(is_open_to_everyone("guarded") == (i == 0));
    }
    CHECK(DeleteFileA("guarded"));
}

static void tests(const gb_model *m, const gb_buffer *bytes) {
    names_are_utf8(m, bytes);
    a_path_may_be_longer_than_max_path(m, bytes);
    a_refused_save_keeps_the_old_file(m, bytes);
    a_save_keeps_the_access_list(m);
}

int main(void) { return in_a_new_folder(tests); }

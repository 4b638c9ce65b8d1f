// imgui FRAMES: draws the library's demo, while a pointer wanders and clicks.
#include "common.h"
#include "imgui.h"

int main(int argc, char **argv) {
    ImGui::CreateContext();
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1600, 1200};
    io.Fonts->Build();
    long vertices = 0;
    for (int frame = 0; frame < atoi(argv[1]); frame++) {
        if (frame % 4 == 0)
            io.AddMousePosEvent(40 + next_random() % 400, 250 + next_random() % 900);
        io.AddMouseButtonEvent(0, frame % 16 == 1);
        ImGui::NewFrame();
        ImGui::ShowDemoWindow();
        ImGui::SetWindowPos("Dear ImGui Demo", {0, 0});
        ImGui::SetWindowSize("Dear ImGui Demo", {700, 1200});
        ImGui::SetNextWindowPos({720, 0});
        ImGui::SetNextWindowSize({800, 1200});
        ImGui::Begin("Settings");
        if (ImGui::BeginTable("rows", 3, ImGuiTableFlags_Borders | ImGuiTableFlags_RowBg)) {
            for (int cell = 0; cell < 45; cell++)
                if (ImGui::TableNextColumn()) ImGui::Text("cell %d", cell);
            ImGui::EndTable();
        }
        ImGui::ShowStyleEditor();
        ImGui::End();
        ImGui::Render();
        vertices += ImGui::GetDrawData()->TotalVtxCount;
    }
    printf("%ld\n", vertices);
    ImGui::DestroyContext();
}

// A wall bracket with a web and holes, in metres. Its back lies against the plane x = 0.
SetFactory("OpenCASCADE");
Box(1) = {0, -0.09, -0.03, 0.01, 0.1, 0.06};
Box(2) = {0, 0, -0.03, 0.14, 0.01, 0.06};
Point(101) = {0.005, -0.085, -0.004}; Point(102) = {0.005, 0.005, -0.004}; Point(103) = {0.125, 0.005, -0.004};
Line(101) = {101, 102}; Line(102) = {102, 103}; Line(103) = {103, 101};
Curve Loop(101) = {101, 102, 103}; Plane Surface(101) = {101};
web[] = Extrude {0, 0, 0.008} { Surface{101}; };
BooleanUnion(10) = { Volume{1}; Delete; }{ Volume{2, web[1]}; Delete; };
Cylinder(11) = {0.036, -0.026, -0.01, 0, 0, 0.02, 0.018};
Cylinder(12) = {0.122, -0.01, 0.018, 0, 0.03, 0, 0.006};
Cylinder(13) = {0.122, -0.01, -0.018, 0, 0.03, 0, 0.006};
Cylinder(14) = {-0.01, -0.07, 0.018, 0.03, 0, 0, 0.005};
Cylinder(15) = {-0.01, -0.07, -0.018, 0.03, 0, 0, 0.005};
BooleanDifference(20) = { Volume{10}; Delete; }{ Volume{11:15}; Delete; };
Physical Volume("steel") = {20};
Mesh.MeshSizeMax = 0.0042;
Mesh.MeshSizeFromCurvature = 12;

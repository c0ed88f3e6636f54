// A small car that faces along -x, with y up, in metres.
SetFactory("OpenCASCADE");
Point(1) = {0, 0.2, -0.8}; Point(2) = {0.05, 0.72, -0.8}; Point(3) = {1.05, 0.92, -0.8}; Point(4) = {1.75, 1.45, -0.8};
Point(5) = {3, 1.42, -0.8}; Point(6) = {3.85, 0.9, -0.8}; Point(7) = {3.85, 0.2, -0.8};
For k In {1:7}
  Line(k) = {k, k % 7 + 1};
EndFor
Curve Loop(1) = {1:7}; Plane Surface(1) = {1};
Extrude {0, 0, 1.6} { Surface{1}; }
body[] = Fillet{1}{Curve{:}}{0.17};
For k In {0:3}
  Cylinder(10 + k) = {0.75 + 2.3 * (k % 2), 0.34, -0.86 + 1.46 * Floor(k / 2), 0, 0, 0.26, 0.34};
EndFor
BooleanUnion{ Volume{body[0]}; Delete; }{ Volume{10:13}; Delete; }
Mesh.MeshSizeMax = 0.14;
Mesh.MeshSizeFromCurvature = 14;
